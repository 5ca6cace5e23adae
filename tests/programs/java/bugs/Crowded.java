package bugs;

import libraries.Pollers;

/** Among a framework's threads, main and the hook take two monitors in opposite orders. */
public class Crowded {
    static final class Cache {}

    static final class Log {}

    static final Cache cache = new Cache();
    static final Log log = new Log();

    public static void main(String[] args) throws InterruptedException {
        Pollers.start(16);
        Runtime.getRuntime().addShutdownHook(new Thread(Crowded::flush, "flush"));
        System.out.println("Started");
        while (true) {
            Thread.sleep(300);
            synchronized (cache) {
                System.out.println("evicting");
                synchronized (log) {
                    System.out.println("evicted");
                }
            }
        }
    }

    static void flush() {
        synchronized (log) {
            synchronized (cache) {
                System.out.println("flushed");
            }
        }
    }
}
