package bugs;

import java.util.Timer;
import java.util.TimerTask;

/**
 * A task schedules its successor after the hook has cancelled the timer, which throws.
 * After https://github.com/Simperium/simperium-android/pull/161.
 */
public class CancelledTimer {
    static final Timer timer = new Timer("heartbeat");
    static volatile boolean stopped;

    static void beatLater(boolean fixed) {
        TimerTask beat = new TimerTask() {
            @Override
            public void run() {
                if (!stopped) {
                    beatLater(fixed);
                }
            }
        };
        try {
            timer.schedule(beat, 20_000);
        } catch (IllegalStateException cancelled) {
            if (!fixed) {
                throw cancelled;
            }
        }
    }

    public static void main(String[] args) {
        beatLater(args[0].equals("fixed"));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            stopped = true;
            timer.cancel();
        }, "stop"));
        System.out.println("Started");
    }
}
