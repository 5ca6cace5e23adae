package bugs;

/** A hook that outlives the grace period: it sleeps for too long, or spins for good. */
public class Slow {
    static volatile boolean drained;

    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            while (args[0].equals("spins") && !drained) {
                continue;
            }
            try {
                Thread.sleep(args[0].equals("fixed") ? 29_000 : 31_000);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }, "drain"));
        System.out.println("Started");
        Thread.sleep(Long.MAX_VALUE);
    }
}
