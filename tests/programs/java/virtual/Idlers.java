package virtual;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The hook waits for tasks that never end. The argument says how many there are. */
public class Idlers {
    public static void main(String[] args) {
        ExecutorService tasks = Executors.newVirtualThreadPerTaskExecutor();
        CountDownLatch never = new CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(tasks::close, "stop"));
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            tasks.submit(() -> {
                never.await();
                return null;
            });
        }
        System.out.println("Started");
    }
}
