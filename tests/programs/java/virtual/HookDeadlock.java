package virtual;

/** A virtual hook and a virtual worker take two monitors in opposite orders. */
public class HookDeadlock {
    static class Cache {
        int entries;
    }

    static class Disk {
        int blocks;
    }

    static final Cache cache = new Cache();
    static final Disk disk = new Disk();

    static void flush() {
        synchronized (cache) {
            synchronized (disk) {
                disk.blocks += cache.entries;
            }
        }
    }

    static void load() {
        synchronized (disk) {
            synchronized (cache) {
                cache.entries += disk.blocks;
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(Thread.ofVirtual().name("flush").unstarted(HookDeadlock::flush));
        System.out.println("Started");
        Thread.startVirtualThread(args[0].equals("fixed") ? HookDeadlock::flush : HookDeadlock::load).join();
    }
}
