package sound;

import java.util.concurrent.atomic.AtomicLong;

/** A hook that takes ten million steps, which is little real time. */
public class Laborious {
    static final AtomicLong saved = new AtomicLong();

    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            for (int i = 0; i < 10_000_000; i++) {
                saved.incrementAndGet();
            }
        }, "save"));
        System.out.println("Started");
        Thread.sleep(Long.MAX_VALUE);
    }
}
