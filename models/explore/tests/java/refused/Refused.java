package refused;

/** Programs that must not pass. The argument says which. */
public class Refused {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "throws":
                throw new IllegalStateException("no configuration");
            case "exits":
                System.exit(4);
                break;
            case "silent":
                Thread.currentThread().join();
                break;
            case "virtual":
                Runnable nothing = () -> {};
                Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, nothing);
                break;
            default:
                throw new IllegalArgumentException(args[0]);
        }
    }
}
