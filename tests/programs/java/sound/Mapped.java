package sound;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel.MapMode;

/** Maps a file to read or to write it, and has the collector take the mapping away before the end. */
public class Mapped {
    static void touch(boolean writes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile("journal", "rw")) {
            file.setLength(8);
            if (writes) {
                file.getChannel().map(MapMode.READ_WRITE, 0, 8).putLong(42);
            } else {
                file.getChannel().map(MapMode.READ_ONLY, 0, 8).getLong();
            }
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        touch(args[0].equals("writes"));
        System.gc();
        System.out.println("Started");
        Thread.sleep(Long.MAX_VALUE);
    }
}
