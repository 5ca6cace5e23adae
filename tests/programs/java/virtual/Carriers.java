package virtual;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;

/** Prints on one line which kinds of wait keep the only carrier from another virtual thread. */
public class Carriers {
    /** Nothing but time shows that a thread is starved. One that is not needs a thousandth of this. */
    static final Duration PATIENCE = Duration.ofSeconds(3);
    static final List<String> results = new ArrayList<>();
    static final Object monitor = new Object();

    interface Wait {
        void run() throws Exception;
    }

    static class Slow {
        static {
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException e) {
                results.add("interrupted");
            }
        }
    }

    /** Gives the thread that waits, and the one that tried to pass it. */
    static List<Thread> probe(String name, Wait wait) throws InterruptedException {
        CountDownLatch hasCarrier = new CountDownLatch(1);
        Callable<?> task = () -> {
            hasCarrier.countDown();
            wait.run();
            return null;
        };
        Thread waiter = Thread.startVirtualThread(new FutureTask<>(task));
        hasCarrier.await();
        Thread other = Thread.startVirtualThread(() -> {});
        results.add(name + (other.join(PATIENCE) ? "=frees" : "=pins"));
        return List.of(waiter, other);
    }

    static void end(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.interrupt();
            thread.join();
        }
    }

    static Wait inMonitor(Wait wait) {
        return () -> {
            synchronized (monitor) {
                wait.run();
            }
        };
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
        Thread main = Thread.currentThread();
        Wait sleep = () -> Thread.sleep(Duration.ofHours(1));
        end(probe("sleep", sleep));
        end(probe("park", new CountDownLatch(1)::await));
        end(probe("accept", new ServerSocket(0, 1, InetAddress.getLoopbackAddress())::accept));
        List<Thread> sleeping = probe("sleep", sleep);
        end(probe("join", sleeping.get(0)::join));
        end(probe("initialiser", Slow::new));
        end(probe("sleep-in-monitor", inMonitor(sleep)));
        end(probe("join-in-monitor", inMonitor(sleeping.get(0)::join)));
        List<Thread> entering;
        synchronized (monitor) {
            entering = probe("enter", inMonitor(() -> {}));
        }
        end(entering);
        // These come last, since JDK 21 adds a spare carrier for them, which stays for a while.
        end(probe("wait", inMonitor(monitor::wait)));
        end(probe("join-platform", main::join));
        end(probe("select", Selector.open()::select));
        System.out.println(String.join(" ", results));
    }
}
