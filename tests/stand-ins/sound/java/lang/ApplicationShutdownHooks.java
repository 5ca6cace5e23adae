package java.lang;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** The registry of hooks, and the routine of slot 1 that runs them. */
final class ApplicationShutdownHooks implements Runnable {
    private static final int SLOT = 1;
    private static final ApplicationShutdownHooks REGISTRY = new ApplicationShutdownHooks();

    private enum State { UNUSED, OPEN, CLOSED, BROKEN }

    private final Set<Thread> hooks = Collections.newSetFromMap(new IdentityHashMap<>());
    private State state = State.UNUSED;

    private ApplicationShutdownHooks() {}

    static void add(Thread hook) {
        REGISTRY.register(hook);
    }

    static boolean remove(Thread hook) {
        return REGISTRY.withdraw(hook);
    }

    private void register(Thread hook) {
        synchronized (this) {
            requireOpen();
            if (hook.isAlive()) {
                throw new IllegalArgumentException("it is running");
            }
            if (!hooks.add(hook)) {
                throw new IllegalArgumentException("it is registered");
            }
        }
    }

    private boolean withdraw(Thread hook) {
        synchronized (this) {
            requireOpen();
            return hooks.remove(hook);
        }
    }

    /** The first use claims the slot. */
    private synchronized void requireOpen() {
        if (state == State.UNUSED) {
            try {
                Shutdown.add(SLOT, false, this);
                state = State.OPEN;
            } catch (IllegalStateException tooLate) {
                state = State.CLOSED;
            } catch (InternalError taken) {
                state = State.BROKEN;
            }
        }
        if (state == State.CLOSED) {
            throw new IllegalStateException("the registry is closed");
        } else if (state == State.BROKEN) {
            throw new InternalError("the registry has no slot");
        }
    }

    @Override
    public void run() {
        Thread[] accepted;
        synchronized (this) {
            accepted = hooks.toArray(new Thread[0]);
            state = State.CLOSED;
        }
        for (Thread hook : accepted) {
            hook.start();
        }
        for (Thread hook : accepted) {
            awaitEnd(hook);
        }
    }

    private static void awaitEnd(Thread hook) {
        while (hook.isAlive()) {
            try {
                hook.join();
            } catch (InterruptedException interrupt) {
                // Rule `join-survives-interrupt`.
            }
        }
    }
}
