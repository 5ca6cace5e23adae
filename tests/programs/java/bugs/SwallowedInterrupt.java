package bugs;

/**
 * The hook interrupts a sweeper and joins it, but a retry inside the sweep swallows the interrupt.
 * After https://github.com/palantir/atlasdb/issues/3021.
 */
public class SwallowedInterrupt {
    static void waitForRetry(boolean fixed) {
        try {
            Thread.sleep(5);
        } catch (InterruptedException e) {
            if (fixed) {
                Thread.currentThread().interrupt();
            }
        }
    }

    static void sweep(boolean fixed) {
        try {
            waitForRetry(fixed);
            while (true) {
                Thread.sleep(10_000);
            }
        } catch (InterruptedException e) {
            System.out.println("stopped");
        }
    }

    public static void main(String[] args) {
        Thread sweeper = new Thread(() -> sweep(args[0].equals("fixed")), "sweeper");
        sweeper.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            sweeper.interrupt();
            try {
                sweeper.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "stop"));
        System.out.println("Started");
    }
}
