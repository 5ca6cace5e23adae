//! What a program declares once, and only if a statement needs it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Helper {
    Signals,
    Groups,
    Reachable,
    FinalizersOnExit,
    Policy,
}

impl Helper {
    pub fn source(self) -> &'static str {
        match self {
            Helper::Signals => SIGNALS,
            Helper::Groups => GROUPS,
            Helper::Reachable => REACHABLE,
            Helper::FinalizersOnExit => FINALIZERS_ON_EXIT,
            Helper::Policy => POLICY,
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
