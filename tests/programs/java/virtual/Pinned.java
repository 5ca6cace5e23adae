package virtual;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Sessions wait to be closed, by a hook that is virtual too. Those that wait in a monitor, before
 * JDK 24, or in a class's initialiser keep their carriers, and a small machine has none for the hook.
 */
public class Pinned {
    static final CountDownLatch closing = new CountDownLatch(1);

    static void awaitClosing() {
        try {
            closing.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static class Licence {
        static {
            awaitClosing();
        }
    }

    static class Session {
        final ReentrantLock lock = new ReentrantLock();

        synchronized void serveInMonitor() {
            awaitClosing();
        }

        void serveInLock() {
            lock.lock();
            try {
                awaitClosing();
            } finally {
                lock.unlock();
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(Thread.ofVirtual().name("close").unstarted(closing::countDown));
        System.out.println("Started");
        for (int i = 0; i < 2; i++) {
            Session session = new Session();
            Thread.ofVirtual().name("session-" + i).start(switch (args[0]) {
                case "fixed" -> session::serveInLock;
                case "initialiser" -> Licence::new;
                default -> session::serveInMonitor;
            });
        }
        closing.await();
    }
}
