package sound;

import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A hook that waits for 24 seconds, in eight ways, and checks each against both clocks. */
public class Patient {
    interface Wait {
        void forThreeSeconds() throws Exception;
    }

    static long now() {
        return System.nanoTime();
    }

    static void time(String name, Wait wait) {
        long nanos = now();
        Instant date = Instant.now();
        try {
            wait.forThreeSeconds();
        } catch (Exception e) {
            throw new IllegalStateException(name, e);
        }
        long[] took = {(now() - nanos) / 1_000_000, System.currentTimeMillis() - date.toEpochMilli()};
        for (long millis : took) {
            if (millis < 2999 || Thread.interrupted()) {
                throw new IllegalStateException(name + " ended after " + millis + " ms");
            }
        }
    }

    static void waitInEveryWay() {
        time("sleep", () -> Thread.sleep(3000));
        time("wait", () -> {
            synchronized (Patient.class) {
                Patient.class.wait(3000);
            }
        });
        time("join", () -> Thread.currentThread().join(3000));
        time("park", () -> LockSupport.parkUntil(System.currentTimeMillis() + 3000));
        time("latch", () -> new CountDownLatch(1).await(3, TimeUnit.SECONDS));
        time("semaphore", () -> new Semaphore(0).tryAcquire(3, TimeUnit.SECONDS));
        time("executor", () -> {
            ScheduledExecutorService later = Executors.newSingleThreadScheduledExecutor();
            CompletableFuture<String> done = new CompletableFuture<>();
            later.schedule(() -> done.complete("done"), 3, TimeUnit.SECONDS);
            done.thenApplyAsync(String::length).get();
        });
        time("selector", () -> {
            try (java.nio.channels.Selector selector = java.nio.channels.Selector.open()) {
                selector.select(3000);
            }
        });
        System.out.println("waited");
    }

    public static void main(String[] args) {
        // Compiled code has to read the same clock.
        for (int i = 0; i < 50_000; i++) {
            now();
        }
        Runtime.getRuntime().addShutdownHook(new Thread(Patient::waitInEveryWay, "patient"));
        System.out.println("Started");
    }
}
