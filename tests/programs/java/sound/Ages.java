package sound;

import java.io.File;
import java.io.IOException;

/** Prints the date, and throws unless its files age with its own clock. */
public class Ages {
    public static void main(String[] args) throws IOException, InterruptedException {
        System.out.println("date " + System.currentTimeMillis() / 1000);
        File early = new File("early");
        File late = new File("late");
        early.createNewFile();
        Thread.sleep(15 * 60_000);
        late.createNewFile();
        if (minutes(early) != 15 || minutes(late) != 0) {
            throw new IllegalStateException(minutes(early) + " and " + minutes(late) + " minutes old");
        }
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }

    static long minutes(File file) {
        return Math.floorDiv(System.currentTimeMillis() - file.lastModified(), 60_000L);
    }
}
