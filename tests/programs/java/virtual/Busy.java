package virtual;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/** Says whether a virtual thread gets past one that never blocks, and that yields if the argument says so. */
public class Busy {
    static void work(boolean yields) {
        while (true) {
            if (yields) {
                Thread.yield();
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        CountDownLatch hasCarrier = new CountDownLatch(1);
        Thread.startVirtualThread(() -> {
            hasCarrier.countDown();
            work(args[0].equals("yields"));
        });
        System.out.println("Started");
        hasCarrier.await();
        // By then the loop has been passed so often that it has lost its points.
        Thread.sleep(Duration.ofSeconds(1));
        System.out.println(Thread.startVirtualThread(() -> {}).join(Duration.ofSeconds(2)) ? "passed" : "starved");
    }
}
