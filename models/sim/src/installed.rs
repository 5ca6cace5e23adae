//! The runtime of the model's process, and the signals that reach it.

use curfew::Signal;
use curfew::platform::{End, Identity, Platform, Reaction};

use crate::engine;
use crate::engine::tasks::with_session;
use crate::platform::Sim;

/// What a model keeps of the process's runtime. It is never freed, as in a real process.
type Installed = &'static curfew::Runtime<Sim>;

/// Makes the runtime that [`runtime`] gives.
pub(crate) fn install(options: curfew::Options) -> Installed {
    let runtime: Installed = Box::leak(Box::new(curfew::Runtime::with_options(options)));
    with_session("the runtime", |session, _| session.world().runtime = Some(runtime));
    runtime
}

/// The runtime that the model passes to `main`, in place of [`curfew::runtime`].
///
/// # Panics
///
/// Outside a model.
pub fn runtime() -> &'static curfew::Runtime<Sim> {
    let installed = with_session("runtime()", |session, _| session.world().runtime);
    installed.and_then(|runtime| runtime.downcast_ref()).expect("a model installs a runtime")
}

/// Has `signal` arrive at every possible point from here on, and do what it would do to a real
/// process with this runtime. One that the runtime does not handle has its default action, so KILL
/// ends the process and runs no hook. QUIT, which by default only writes a dump, does nothing.
pub fn raise(runtime: &curfew::Runtime<Sim>, signal: Signal) {
    match runtime.reaction(signal) {
        Reaction::ShutDown => {
            let runtime = runtime.clone();
            engine::fork_signal_thread("signal", move || runtime.exit_by_signal(signal));
        }
        Reaction::Default if ends_a_process(signal) => {
            engine::fork_signal_thread("signal", move || {
                let killer = Identity::hidden::<Sim>(signal.to_string());
                Sim::act_as(&killer, || Sim::halt(End::Killed(signal)));
            });
        }
        Reaction::Default | Reaction::Dump => {}
    }
}

fn ends_a_process(signal: Signal) -> bool {
    // Rust ignores PIPE from the start, and a stopped process goes on as it was once it is continued.
    let ignored = [0, libc::SIGCHLD, libc::SIGCONT, libc::SIGPIPE, libc::SIGURG, libc::SIGWINCH];
    let stopping = [libc::SIGSTOP, libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];
    !ignored.contains(&signal.number()) && !stopping.contains(&signal.number())
}
