package bugs;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A job is accepted after the hook has drained the queue, and is never done. The same window is in
 * https://github.com/cloudant/sync-android/pull/130. The check compares the two kinds of line.
 */
public class LateJob {
    static final Queue<Integer> jobs = new ConcurrentLinkedQueue<>();
    static final AtomicBoolean open = new AtomicBoolean(true);

    static void submit(int job) {
        if (open.get()) {
            jobs.add(job);
            System.out.println("accepted " + job);
        }
    }

    static synchronized void drain() {
        open.set(false);
        for (Integer job; (job = jobs.poll()) != null; ) {
            System.out.println("done " + job);
        }
    }

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(LateJob::drain, "drain"));
        System.out.println("Started");
        for (int job = 0; job < 2; job++) {
            if (args[0].equals("fixed")) {
                synchronized (LateJob.class) {
                    submit(job);
                }
            } else {
                submit(job);
            }
        }
    }
}
