package sound;

/** Threads that wait for each other by spinning: during start-up, and in the hook. */
public class Spinning {
    static volatile boolean ready;
    static volatile boolean stop;
    static volatile boolean stopped;

    public static void main(String[] args) {
        new Thread(() -> {
            ready = true;
            while (!stop) {
                Thread.yield();
            }
            stopped = true;
        }, "spinner").start();
        while (!ready) {
            continue;
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            stop = true;
            while (!stopped) {
                continue;
            }
        }, "stop"));
        System.out.println("Started");
    }
}
