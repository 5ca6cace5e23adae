package bugs;

import java.util.ArrayList;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Chores that run every 45 seconds, beside a heartbeat. The argument names the one whose shutdown
 * has a bug, and with "fixed" none has.
 */
public class Housekeeping {
    static String bug;
    static int beats;

    /** The hook takes its two locks in the other order. */
    static final class Index {
        final ReadWriteLock segments = new ReentrantReadWriteLock();
        final Lock manifest = new ReentrantLock();
        int merges;

        void under(Lock outer, Lock inner) {
            outer.lock();
            try {
                inner.lock();
                try {
                    merges++;
                } finally {
                    inner.unlock();
                }
            } finally {
                outer.unlock();
            }
        }

        void merge() {
            under(segments.readLock(), manifest);
        }

        void close() {
            if (bug.equals("locks")) {
                under(manifest, segments.writeLock());
            } else {
                under(segments.writeLock(), manifest);
            }
        }
    }

    /** The hook waits for its thread under a monitor, which that may still need. */
    static final class Reporter implements Runnable {
        final Thread thread = new Thread(this, "reporter");
        int reports;

        @Override
        public void run() {
            try {
                while (true) {
                    Thread.sleep(45_000);
                    report();
                }
            } catch (InterruptedException stopped) {
                return;
            }
        }

        synchronized void report() {
            reports++;
        }

        void close() throws InterruptedException {
            synchronized (bug.equals("join") ? this : new Object()) {
                thread.interrupt();
                thread.join();
            }
        }
    }

    /** It exits under its monitor when it finds its lease gone, and the hook needs that again. */
    static final class Lease {
        volatile boolean isReleased;
        int renewals;

        synchronized void renew() {
            if (isReleased && bug.equals("exit")) {
                System.exit(143);
            }
            renewals++;
        }

        void close() {
            isReleased = true;
            System.out.println("released after " + renewals());
        }

        synchronized int renewals() {
            return renewals;
        }
    }

    /** It looks at a field and then uses it, and the hook clears that. */
    static final class Spool {
        volatile List<String> pending = new ArrayList<>();

        void rotate() {
            List<String> seen = pending;
            if (seen != null) {
                (bug.equals("field") ? pending : seen).add("rotated");
            }
        }

        void close() {
            pending = null;
        }
    }

    public static void main(String[] args) {
        bug = args[0];
        Index index = new Index();
        Reporter reporter = new Reporter();
        Lease lease = new Lease();
        Spool spool = new Spool();
        ScheduledExecutorService timers = Executors.newScheduledThreadPool(2);
        timers.scheduleAtFixedRate(() -> beats++, 1, 1, TimeUnit.SECONDS);
        timers.scheduleAtFixedRate(index::merge, 45, 45, TimeUnit.SECONDS);
        timers.scheduleAtFixedRate(lease::renew, 45, 45, TimeUnit.SECONDS);
        new Timer("spool").schedule(new TimerTask() {
            @Override
            public void run() {
                spool.rotate();
            }
        }, 45_000, 45_000);
        reporter.thread.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            spool.close();
            lease.close();
            index.close();
            try {
                reporter.close();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }, "close"));
        System.out.println("Started");
    }
}
