package bugs;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;

/** There is a worker for each processor, and the hook tells only four of them to stop. */
public class WorkerPerProcessor {
    public static void main(String[] args) {
        int workers = Runtime.getRuntime().availableProcessors();
        if (args[0].equals("counts")) {
            System.out.println(workers);
            return;
        }
        int orders = args[0].equals("fixed") ? workers : 4;
        BlockingQueue<String> queue = new LinkedBlockingQueue<>();
        CountDownLatch stopped = new CountDownLatch(workers);
        for (int i = 0; i < workers; i++) {
            new Thread(() -> {
                try {
                    queue.take();
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
                stopped.countDown();
            }).start();
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            for (int i = 0; i < orders; i++) {
                queue.add("stop");
            }
            try {
                stopped.await();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "stop"));
        System.out.println("Started " + workers + " workers");
    }
}
