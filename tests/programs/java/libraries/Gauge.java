package libraries;

/** It is busy only between two writes of a volatile field. */
public class Gauge implements Runnable {
    private volatile boolean busy;

    @Override
    public void run() {
        busy = true;
        busy = false;
    }

    @Override
    public String toString() {
        return busy ? "busy" : "idle";
    }
}
