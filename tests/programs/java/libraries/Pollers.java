package libraries;

import java.util.concurrent.atomic.AtomicLong;

/** Stands for a framework: many threads of its own, which wake often and never call the program. */
public final class Pollers {
    private static final AtomicLong polls = new AtomicLong();

    private Pollers() {}

    public static void start(int count) {
        for (int i = 0; i < count; i++) {
            Thread poller = new Thread(Pollers::poll, "poller-" + i);
            poller.setDaemon(true);
            poller.start();
        }
    }

    private static void poll() {
        try {
            while (polls.incrementAndGet() > 0) {
                Thread.sleep(200);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
