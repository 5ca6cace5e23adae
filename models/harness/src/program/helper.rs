//! What a program declares once, and only if a statement needs it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Helper {
    Signals,
    Groups,
    Reachable,
    FinalizersOnExit,
    Policy,
    JoinTimed,
    AwaitTimed,
    LockTimed,
    Create,
}

impl Helper {
    pub fn source(self) -> &'static str {
        match self {
            Helper::Signals => SIGNALS,
            Helper::Groups => GROUPS,
            Helper::Reachable => REACHABLE,
            Helper::FinalizersOnExit => FINALIZERS_ON_EXIT,
            Helper::Policy => POLICY,
            Helper::JoinTimed => JOIN_TIMED,
            Helper::AwaitTimed => AWAIT_TIMED,
            Helper::LockTimed => LOCK_TIMED,
            Helper::Create => CREATE,
        }
    }
}

/// The id is asked for first: once the JVM has ended, a shell's parent is some other process.
const SIGNALS: &str = r#"
static final String PID = new java.util.Scanner(shell("echo $PPID").getInputStream()).next();

static Process shell(String command) {
    try {
        return new ProcessBuilder("sh", "-c", command).start();
    } catch (java.io.IOException e) {
        throw new AssertionError(e);
    }
}
"#;

const GROUPS: &str = r#"
static class Group extends ThreadGroup {
    volatile Thread.UncaughtExceptionHandler handler;

    Group(ThreadGroup parent, String name) {
        super(parent, name);
    }

    @Override public void uncaughtException(Thread thread, Throwable thrown) {
        if (handler == null) {
            super.uncaughtException(thread, thrown);
        } else {
            handler.uncaughtException(thread, thrown);
        }
    }
}
"#;

const REACHABLE: &str = r#"
static final java.util.List<Object> REACHABLE = new java.util.Vector<>();
"#;

const FINALIZERS_ON_EXIT: &str = r#"
// By reflection, so that it compiles where the method has been removed.
static void finalizeOnExit(boolean on) {
    try {
        Runtime.class.getMethod("runFinalizersOnExit", boolean.class).invoke(null, on);
    } catch (java.lang.reflect.InvocationTargetException e) {
        throw (RuntimeException) e.getCause();
    } catch (ReflectiveOperationException e) {
        throw new UnsupportedOperationException(e);
    }
}
"#;

const POLICY: &str = r#"
static volatile boolean exitDenied, hooksDenied;

static final SecurityManager POLICY = new SecurityManager() {
    @Override public void checkExit(int status) {
        if (exitDenied) throw new SecurityException("exit");
    }

    @Override public void checkPermission(java.security.Permission permission) {
        if (hooksDenied && permission.getName().equals("shutdownHooks")) throw new SecurityException("hooks");
    }
};
"#;

const JOIN_TIMED: &str = r#"
static String joinTimed(Thread thread) throws InterruptedException {
    boolean wasAlive = thread.isAlive();
    thread.join(50);
    return wasAlive && thread.isAlive() ? "timeout" : "ok";
}
"#;

const AWAIT_TIMED: &str = r#"
// An interrupt is kept for later.
static String awaitTimed(java.util.concurrent.Future<Void> flag) {
    try {
        flag.get(50, java.util.concurrent.TimeUnit.MILLISECONDS);
        return "ok";
    } catch (InterruptedException e) {
        String result = awaitTimed(flag);
        Thread.currentThread().interrupt();
        return result;
    } catch (java.util.concurrent.TimeoutException e) {
        return "timeout";
    } catch (java.util.concurrent.ExecutionException e) {
        throw new AssertionError(e);
    }
}
"#;

const LOCK_TIMED: &str = r#"
// An interrupt is kept for later.
static String lockTimed(java.util.concurrent.locks.Lock lock) {
    try {
        return lock.tryLock(50, java.util.concurrent.TimeUnit.MILLISECONDS) ? "ok" : "timeout";
    } catch (InterruptedException e) {
        String result = lockTimed(lock);
        Thread.currentThread().interrupt();
        return result;
    }
}
"#;

const CREATE: &str = r#"
static void create(java.io.File file) {
    try {
        file.createNewFile();
    } catch (java.io.IOException e) {
        throw new AssertionError(e);
    }
}
"#;
