package virtual;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;

/** Virtual threads are daemons, so a job that was accepted is lost unless the hook waits for it. */
public class LostTask {
    static final ExecutorService jobs = Executors.newVirtualThreadPerTaskExecutor();

    static Void store(int job) throws InterruptedException {
        Thread.sleep(Duration.ofMillis(5));
        System.out.println("done " + job);
        return null;
    }

    public static void main(String[] args) throws InterruptedException {
        Runnable stop = args[0].equals("fixed") ? jobs::close : jobs::shutdown;
        Runtime.getRuntime().addShutdownHook(new Thread(stop, "stop"));
        System.out.println("Started");
        try {
            for (int i = 0; i < 3; i++) {
                int job = i;
                jobs.submit(() -> store(job));
                System.out.println("accepted " + job);
            }
        } catch (RejectedExecutionException e) {
            System.out.println("refused");
        }
        Thread.sleep(Duration.ofSeconds(1));
    }
}
