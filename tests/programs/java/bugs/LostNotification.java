package bugs;

/**
 * A notifier tests its flag outside the monitor, so the hook's notification can come before the
 * wait, and the hook then joins it for ever. A stop that comes just outside the wait is the subject
 * of https://github.com/calimero-project/calimero-core/issues/65.
 */
public class LostNotification {
    static final Object events = new Object();
    static volatile boolean closing;

    static void deliver(boolean fixed) {
        while (!closing) {
            synchronized (events) {
                try {
                    if (!(fixed && closing)) {
                        events.wait();
                    }
                } catch (InterruptedException e) {
                    return;
                }
            }
        }
    }

    public static void main(String[] args) {
        boolean fixed = args[0].equals("fixed");
        Thread notifier = new Thread(() -> deliver(fixed), "notifier");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            synchronized (events) {
                closing = true;
                events.notifyAll();
            }
            try {
                notifier.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "close"));
        System.out.println("Started");
        notifier.start();
    }
}
