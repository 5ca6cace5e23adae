package sound;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Prints the state of a thread in each kind of wait, and the state that it has afterwards. */
public class States {
    interface Wait {
        void run() throws InterruptedException;
    }

    static final long HOUR = TimeUnit.HOURS.toMillis(1);
    static final Object MONITOR = new Object();
    static final StringBuffer LINE = new StringBuffer("states");

    static Thread start(String name, Wait wait) throws InterruptedException {
        Thread thread = new Thread(() -> {
            try {
                wait.run();
            } catch (InterruptedException e) {
                LINE.append(" interrupted");
            }
            LINE.append(" then ").append(Thread.currentThread().getState());
        });
        thread.start();
        while (thread.getState() == Thread.State.RUNNABLE) {
            Thread.sleep(20);
        }
        LINE.append(", ").append(name).append(' ').append(thread.getState());
        return thread;
    }

    static void show(String name, Wait wait) throws InterruptedException {
        Thread thread = start(name, wait);
        thread.interrupt();
        thread.join();
    }

    static void waitOnMonitor(long millis) throws InterruptedException {
        synchronized (MONITOR) {
            MONITOR.wait(millis);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        show("latch", () -> new CountDownLatch(1).await());
        show("timed latch", () -> new CountDownLatch(1).await(1, TimeUnit.HOURS));
        show("date", () -> LockSupport.parkUntil(System.currentTimeMillis() + HOUR));
        show("sleep", () -> Thread.sleep(HOUR));
        show("wait", () -> waitOnMonitor(0));
        show("timed wait", () -> waitOnMonitor(HOUR));
        Thread blocked;
        synchronized (MONITOR) {
            blocked = start("monitor", () -> waitOnMonitor(1));
        }
        blocked.join();
        System.out.println(LINE);
    }
}
