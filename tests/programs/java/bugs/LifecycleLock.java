package bugs;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A start that fails keeps the lifecycle lock, for which the hook then waits without a limit.
 * After https://github.com/ArcadeData/arcadedb/issues/5450.
 */
public class LifecycleLock {
    static final ReentrantLock lifecycle = new ReentrantLock();

    static void stop(boolean fixed) {
        try {
            if (!fixed) {
                lifecycle.lock();
            } else if (!lifecycle.tryLock(20, TimeUnit.SECONDS)) {
                return;
            }
            lifecycle.unlock();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(args[0].equals("fixed")), "stop"));
        System.out.println("Started");
        lifecycle.lock();
        System.out.println("the port is in use");
        Thread.currentThread().join();
    }
}
