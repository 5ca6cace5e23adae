package virtual;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Two virtual threads share a counter, which is safe only on a single carrier, and only if they do not yield. */
public class LostUpdate {
    static int count;

    static void increment(boolean yields) {
        int old = count;
        if (yields) {
            Thread.yield();
        }
        count = old + 1;
    }

    public static void main(String[] args) {
        Runnable task = () -> increment(args[0].equals("yields"));
        System.out.println("Started");
        try (ExecutorService tasks = Executors.newVirtualThreadPerTaskExecutor()) {
            tasks.execute(task);
            tasks.execute(task);
        }
        System.out.println("counted " + count);
    }
}
