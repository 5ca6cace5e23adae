package bugs;

/**
 * A client removes its hook when it is closed, which throws once shutdown has begun.
 * After https://github.com/jaegertracing/jaeger-client-java/pull/689.
 */
public class RemoveHook {
    public static void main(String[] args) {
        Thread hook = new Thread(() -> System.out.println("flushed by the hook"), "flush");
        Runtime.getRuntime().addShutdownHook(hook);
        System.out.println("Started");
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException shuttingDown) {
            if (!args[0].equals("fixed")) {
                throw shuttingDown;
            }
        }
    }
}
