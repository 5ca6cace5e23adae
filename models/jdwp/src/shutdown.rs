//! What OpenJDK calls the parts of its shutdown. They are known by name, which has not changed from
//! JDK 8 to 25.

/// Runs the shutdown's slots, and halts.
pub const SHUTDOWN: &str = "java.lang.Shutdown";
/// Keeps and runs the program's hooks.
pub const HOOKS: &str = "java.lang.ApplicationShutdownHooks";
/// Keeps and deletes the files that are to go on exit.
pub const DELETIONS: &str = "java.io.DeleteOnExitHook";
/// Has the methods that programs call.
pub const RUNTIME: &str = "java.lang.Runtime";
/// The class of threads.
pub const THREAD: &str = "java.lang.Thread";
/// Every method of these, and of the classes nested in them, is part of shutdown.
pub const CLASSES: [&str; 3] = [SHUTDOWN, HOOKS, DELETIONS];

/// A class, and the name of one of its methods.
pub type MethodName = (&'static str, &'static str);

/// Begins a shutdown for `exit` or a signal.
pub const EXIT: MethodName = (SHUTDOWN, "exit");
/// Runs the shutdown once the last thread that is no daemon has ended. Its return ends the process.
pub const NATURAL_END: MethodName = (SHUTDOWN, "shutdown");
/// Ends the process.
pub const HALT: MethodName = (SHUTDOWN, "halt");
/// Starts and joins the hooks.
pub const RUN_HOOKS: MethodName = (HOOKS, "runHooks");
/// Deletes the files.
pub const RUN_DELETIONS: MethodName = (DELETIONS, "runHooks");
/// Shutdown calls this for each slot.
pub const RUN_SLOT: MethodName = ("java.lang.Runnable", "run");
/// Shutdown calls this for each hook.
pub const START: MethodName = (THREAD, "start");
/// Shutdown then calls this for each hook.
pub const JOIN: MethodName = (THREAD, "join");
/// Shutdown calls this for each file.
pub const DELETE: MethodName = ("java.io.File", "delete");
/// The JVM calls this with an exception that no code has caught.
pub const UNCAUGHT: MethodName = (THREAD, "dispatchUncaughtException");
