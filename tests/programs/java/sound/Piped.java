package sound;

import java.io.IOException;

/** It needs no hook: when it ends, its child reads the end of a pipe and saves the state. */
public class Piped {
    public static void main(String[] args) throws IOException, InterruptedException {
        Process saver = new ProcessBuilder("sh", "-c", "cat; echo saved >state").start();
        System.out.println("Started");
        Thread.sleep(Long.MAX_VALUE);
        saver.destroy();
    }
}
