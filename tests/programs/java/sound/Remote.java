package sound;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;

/** A hook that waits for an answer from another process, whose port is the argument. */
public class Remote {
    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]))) {
                socket.setSoTimeout(20_000);
                System.out.println("answer " + socket.getInputStream().read());
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }, "leave"));
        System.out.println("Started");
        Thread.sleep(Long.MAX_VALUE);
    }
}
