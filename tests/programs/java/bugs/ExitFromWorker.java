package bugs;

import java.util.concurrent.CountDownLatch;

/**
 * A worker exits on a fatal error, and the hook waits for that worker to finish. It needs no signal.
 * After https://github.com/apache/kafka/pull/1755.
 */
public class ExitFromWorker {
    public static void main(String[] args) {
        CountDownLatch finished = new CountDownLatch(1);
        Thread fetcher = new Thread(() -> {
            try {
                System.out.println("the log is truncated");
                if (args[0].equals("fixed")) {
                    finished.countDown();
                }
                System.exit(1);
            } finally {
                finished.countDown();
            }
        }, "fetcher");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                finished.await();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "stop"));
        System.out.println("Started");
        fetcher.start();
    }
}
