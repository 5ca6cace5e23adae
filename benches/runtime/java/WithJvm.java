import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** The measured programs on a JVM. {@code src/bin/with-curfew.rs} has the same ones. */
public final class WithJvm {
    private static final int WARM_UP_ROUNDS = 3;

    private WithJvm() {}

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]);
        switch (args[0]) {
            case "short" -> addHooksAndWait(count, null);
            case "barrier" -> addHooksAndWait(count, new CountDownLatch(count));
            case "churn" -> {
                int threads = Integer.parseInt(args[2]);
                for (int round = 0; round < WARM_UP_ROUNDS; round++) {
                    churn(count / WARM_UP_ROUNDS, threads);
                }
                System.out.println(churn(count, threads));
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static void addHooksAndWait(int count, CountDownLatch barrier) throws Exception {
        AtomicInteger finished = new AtomicInteger();
        Runnable hook = () -> {
            if (barrier != null) {
                barrier.countDown();
                try {
                    barrier.await();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
            if (finished.incrementAndGet() == count) {
                System.out.println("all ran");
            }
        };
        for (int i = 0; i < count; i++) {
            Runtime.getRuntime().addShutdownHook(new Thread(hook, "hook"));
        }
        System.out.println("ready");
        if (System.getProperty("sleep") != null) {
            // HotSpot's exit waits 300 ms for a thread that is blocked in a read.
            Thread.sleep(Long.MAX_VALUE);
        }
        System.in.read();
        System.exit(0);
    }

    /** Returns the nanoseconds that one hook took. */
    private static double churn(int count, int threads) throws InterruptedException {
        Thread[] workers = new Thread[threads];
        long start = System.nanoTime();
        for (int t = 0; t < threads; t++) {
            workers[t] = new Thread(() -> {
                for (int i = 0; i < count / threads; i++) {
                    int number = i;
                    Thread hook = new Thread(() -> System.out.println(number), "hook");
                    Runtime.getRuntime().addShutdownHook(hook);
                    Runtime.getRuntime().removeShutdownHook(hook);
                }
            });
            workers[t].start();
        }
        for (Thread worker : workers) {
            worker.join();
        }
        return (System.nanoTime() - start) / (double) count;
    }
}
