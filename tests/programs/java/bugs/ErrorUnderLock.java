package bugs;

/**
 * An error handler exits while it holds System.err, and a hook wants it too. It needs no signal.
 * After https://github.com/aeron-io/aeron/pull/777.
 */
public class ErrorUnderLock {
    static void fail(boolean fixed) {
        synchronized (System.err) {
            System.err.println("the driver timed out");
            if (!fixed) {
                System.exit(1);
            }
        }
        System.exit(1);
    }

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            synchronized (System.err) {
                System.err.println("closing");
            }
        }, "goodbye"));
        System.out.println("Started");
        fail(args[0].equals("fixed"));
    }
}
