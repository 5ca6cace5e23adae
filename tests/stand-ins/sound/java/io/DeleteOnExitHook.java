package java.io;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import jdk.internal.access.SharedSecrets;

/** The files to delete, and the routine of slot 2 that deletes them. */
final class DeleteOnExitHook implements Runnable {
    private static final int SLOT = 2;
    private static final DeleteOnExitHook REGISTRY = new DeleteOnExitHook();

    private enum State { UNUSED, OPEN, CLOSED, BROKEN }

    /** The newest first. */
    private final Deque<String> paths = new ConcurrentLinkedDeque<>();
    private State state = State.UNUSED;

    private DeleteOnExitHook() {}

    static void add(String path) {
        REGISTRY.list(path);
    }

    private void list(String path) {
        synchronized (this) {
            requireOpen();
            if (!paths.contains(path)) {
                paths.push(path);
            }
        }
    }

    /** The first use claims the slot. */
    private synchronized void requireOpen() {
        if (state == State.UNUSED) {
            try {
                SharedSecrets.getJavaLangAccess().registerShutdownHook(SLOT, true, this);
                state = State.OPEN;
            } catch (IllegalStateException | InternalError refused) {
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
        close();
        for (String path = paths.poll(); path != null; path = paths.poll()) {
            new File(path).delete();
        }
    }

    private synchronized void close() {
        state = State.CLOSED;
    }
}
