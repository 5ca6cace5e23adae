package sound;

import java.util.concurrent.TimeUnit;

/** A hook that waits for another process, which takes real time. */
public class Child {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                if (!new ProcessBuilder("sleep", "0.3").start().waitFor(20, TimeUnit.SECONDS)) {
                    throw new IllegalStateException("the child was given no time");
                }
                new ProcessBuilder("sleep", "0.3").start().waitFor();
            } catch (java.io.IOException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "wait"));
        System.out.println("Started");
    }
}
