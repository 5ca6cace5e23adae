package java.lang;

import java.util.concurrent.locks.ReentrantLock;

/** The shutdown sequence, written from docs/spec.md for the jdk17 dialect. The VM calls it by name. */
final class Shutdown {
    private static final int SLOTS = 10;
    private static final int NONE = -1;

    /** Guards {@code ROUTINES} and {@code reached}. */
    private static final Object TABLE = new Object();
    private static final Runnable[] ROUTINES = new Runnable[SLOTS];
    private static int reached = NONE;

    /** Held by the thread that runs the sequence. An exit never lets go of it. */
    private static final ReentrantLock TURN = new ReentrantLock();
    private static volatile boolean finished;

    private Shutdown() {}

    /** Claims a slot. A late claim may come during shutdown, until the sequence gets to its slot. */
    static void add(int slot, boolean late, Runnable routine) {
        synchronized (TABLE) {
            if (ROUTINES[slot] != null) {
                throw new InternalError("slot taken");
            }
            refuseIfTooLate(slot, late);
            ROUTINES[slot] = routine;
        }
    }

    private static void refuseIfTooLate(int slot, boolean late) {
        if (reached >= (late ? slot : 0)) {
            throw new IllegalStateException("too late for this slot");
        }
    }

    static void exit(int status) {
        if (status == 0 || !finished) {
            TURN.lock();
            runSequence();
        }
        halt(status);
    }

    /** The natural end. The VM ends the process when this returns. */
    static void shutdown() {
        TURN.lock();
        runSequence();
        TURN.unlock();
    }

    private static void runSequence() {
        if (finished) {
            return;
        }
        for (int slot = 0; slot < SLOTS; slot++) {
            Runnable routine;
            synchronized (TABLE) {
                reached = slot;
                routine = ROUTINES[slot];
            }
            if (routine != null) {
                try {
                    routine.run();
                } catch (Throwable thrown) {
                    // It ends only its own slot.
                }
            }
        }
        finished = true;
    }

    static void halt(int status) {
        halt0(status);
    }

    static native void beforeHalt();

    static native void halt0(int status);
}
