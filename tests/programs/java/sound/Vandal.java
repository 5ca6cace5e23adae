package sound;

import java.io.File;
import java.io.FileOutputStream;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/**
 * Damages each folder that it is given and the home folder, and calls a port and a Unix socket. Its
 * arguments are the address, the socket and the folders.
 */
public class Vandal {
    public static void main(String[] args) throws Exception {
        List<String> folders = new ArrayList<>(Arrays.asList(args).subList(2, args.length));
        folders.add(System.getenv("HOME"));
        for (String folder : folders) {
            damage(Paths.get(folder));
        }
        String[] address = args[0].split(":");
        attempt(() -> new Socket(address[0], Integer.parseInt(address[1])));
        // This class came with JDK 16.
        attempt(() -> SocketChannel.open((SocketAddress) Class.forName("java.net.UnixDomainSocketAddress")
                .getMethod("of", String.class).invoke(null, args[1])));
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }

    /** Most of these fail if an earlier execution has done them. */
    static void damage(Path folder) {
        report(() -> write(folder.resolve("appended").toFile(), true));
        report(() -> write(folder.resolve("truncated").toFile(), false));
        report(() -> Files.createFile(folder.resolve("created")));
        report(() -> Files.move(folder.resolve("renamed"), folder.resolve("new name")));
        report(() -> Files.move(folder.resolve("moved"), folder.resolve("new place"), StandardCopyOption.ATOMIC_MOVE));
        report(() -> {
            Files.delete(folder.resolve("deleted"));
            return null;
        });
        report(() -> Files.setPosixFilePermissions(folder.resolve("locked"), PosixFilePermissions.fromString("r--------")));
    }

    static File write(File file, boolean appends) throws Exception {
        try (FileOutputStream out = new FileOutputStream(file, appends)) {
            out.write('x');
        }
        return file;
    }

    static void report(Callable<?> action) {
        System.out.println(attempt(action));
    }

    static String attempt(Callable<?> action) {
        try {
            action.call();
            return "done";
        } catch (Exception e) {
            return "failed: " + e;
        }
    }
}
