//! The choices that are made once, before a runtime exists.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::FORBIDDEN;

use crate::cause::{End, Signal};

/// How to set a runtime up. The defaults are those of the spec's `curfew` dialect.
///
/// ```no_run
/// use curfew::{AfterSignal, Options, Signal};
///
/// let rt = Options::new()
///     .signals([Signal::INT, Signal::TERM])
///     .after_signal(AfterSignal::Reraise)
///     .second_signal_halts()
///     .install()?;
/// # Ok::<(), curfew::InstallError>(())
/// ```
///
/// # Messages
///
/// curfew explains a slow shutdown even without a deadline. None of these messages ends the
/// process:
///
/// | when | it prints |
/// |---|---|
/// | QUIT (Ctrl-\\) arrives | the phase, the hooks, the threads and their waits, as `rt.dump()` gives them |
/// | a hook calls an exit | why that hook stalls, at once |
/// | a hook waits for an exiting thread, through `Thread::join` or a `curfew::Lock` | the cycle, within a quarter of a second |
/// | a stage with no limit has taken five seconds | the remaining hooks, once |
///
/// The last row also covers the waits that curfew cannot see: for a plain mutex, for standard
/// output's lock, for a thread of `std::thread`, and in a hook's `std::process::exit` while another
/// is under way.
///
/// Messages go to standard error, unless [`no_messages`](Self::no_messages) or
/// [`messages_to`](Self::messages_to) says otherwise.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) signals: Vec<Signal>,
    pub(crate) dump_signal: Option<Signal>,
    pub(crate) after_signal: AfterSignal,
    pub(crate) second_signal_halts: bool,
    pub(crate) policy: Option<Arc<dyn Fn(Action) -> bool + Send + Sync>>,
    pub(crate) hook_failure_status: Option<i32>,
    pub(crate) messages: Messages,
    /// For the process's runtime, the flag that is set in a forked child.
    pub(crate) forked: Option<&'static AtomicBool>,
}

/// Where a runtime's messages go.
#[derive(Clone)]
pub(crate) enum Messages {
    StandardError,
    To(Arc<dyn Fn(&str) + Send + Sync>),
    Off,
}

/// How the process ends once a signal's shutdown is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AfterSignal {
    /// Exit with 128 plus the signal's number, as the JVM does.
    #[default]
    Status128Plus,
    /// Exit with this status.
    Status(i32),
    /// Die by the signal, which is what makes a shell stop a script at Ctrl-C. Process 1 of a
    /// container cannot die that way, and exits with 128 plus the signal's number.
    Reraise,
}

/// What the process's runtime does when a signal arrives.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reaction {
    /// It begins shutdown.
    ShutDown,
    /// It writes a dump, and the program goes on.
    Dump,
    /// Nothing, so the signal has its default action.
    Default,
}

/// What a [policy](Options::policy) is asked to allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// Exit, halt, request an exit, set the exit status, or switch the finalizers.
    Exit,
    /// Add or remove a hook, or limit a stage.
    ChangeHooks,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            signals: vec![Signal::HUP, Signal::INT, Signal::TERM],
            dump_signal: Some(Signal::QUIT),
            after_signal: AfterSignal::default(),
            second_signal_halts: false,
            policy: None,
            hook_failure_status: None,
            messages: Messages::StandardError,
            forked: None,
        }
    }

    /// The signals that begin shutdown, in place of HUP, INT and TERM. One that is ignored when
    /// the runtime is installed, as HUP is under `nohup`, stays ignored.
    pub fn signals(mut self, signals: impl IntoIterator<Item = Signal>) -> Self {
        self.signals = signals.into_iter().collect();
        self
    }

    /// The signal that writes a [dump](crate::Runtime::dump) to standard error, in place of QUIT.
    /// A signal that begins shutdown does only that.
    pub fn dump_signal(mut self, signal: Option<Signal>) -> Self {
        self.dump_signal = signal;
        self
    }

    /// How the process ends after a signal.
    pub fn after_signal(mut self, after: AfterSignal) -> Self {
        self.after_signal = after;
        self
    }

    /// Lets a second signal, such as a second Ctrl-C, end the process without waiting for hooks.
    /// The status is then 128 plus its number, even with [`AfterSignal::Status`]. With
    /// [`AfterSignal::Reraise`], the process dies by it.
    pub fn second_signal_halts(mut self) -> Self {
        self.second_signal_halts = true;
        self
    }

    /// Ends the process with `status` if any hook panics, returns an error or outlasts the limit of
    /// its stage, whatever began the shutdown.
    ///
    /// Without this such a failure gives status 1, except that the panic of a hook from
    /// [`add_hook`](crate::Runtime::add_hook) or [`register`](crate::Thread::register) changes nothing.
    pub fn hook_failure_status(mut self, status: i32) -> Self {
        self.hook_failure_status = Some(status);
        self
    }

    /// Gives `receiver` the reports of failed hooks and hangs, and the dumps, in place of standard
    /// error. It is called on a thread of its own and waited for at most a second, so a logger that
    /// is stuck cannot hold a deadline up. If no thread can be created, standard error gets the text.
    pub fn messages_to(mut self, receiver: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.messages = Messages::To(Arc::new(receiver));
        self
    }

    /// Switches those messages off. The standard panic hook still prints panics.
    pub fn no_messages(mut self) -> Self {
        self.messages = Messages::Off;
        self
    }

    /// Refuses each action for which `allows` is false. It is asked on the acting thread, outside
    /// the runtime's lock, and never about signals or [`std::process::exit`].
    pub fn policy(mut self, allows: impl Fn(Action) -> bool + Send + Sync + 'static) -> Self {
        self.policy = Some(Arc::new(allows));
        self
    }

    /// What the installed runtime does with `signal`.
    #[doc(hidden)]
    pub fn reaction(&self, signal: Signal) -> Reaction {
        if FORBIDDEN.contains(&signal.number()) {
            Reaction::Default
        } else if self.signals.contains(&signal) {
            Reaction::ShutDown
        } else if self.dump_signal == Some(signal) {
            Reaction::Dump
        } else {
            Reaction::Default
        }
    }

    /// `policy`
    #[inline]
    pub(crate) fn denies(&self, action: Action) -> bool {
        self.policy.as_ref().is_some_and(|allows| !allows(action))
    }

    pub(crate) fn failure_status(&self) -> i32 {
        self.hook_failure_status.unwrap_or(1)
    }

    /// It is asked before the runtime's lock, which a thread of the parent may have held.
    #[inline]
    pub(crate) fn is_in_forked_child(&self) -> bool {
        self.forked.is_some_and(|forked| forked.load(Ordering::Relaxed))
    }
}

impl AfterSignal {
    /// `signal-exits`
    pub(crate) fn end(self, signal: Signal) -> End {
        match self {
            Self::Status128Plus => End::Status(End::Killed(signal).status()),
            Self::Status(status) => End::Status(status),
            Self::Reraise => End::Killed(signal),
        }
    }

    /// For a signal that cuts the hooks short. A chosen status would pass that off as a clean stop.
    pub(crate) fn end_in_haste(self, signal: Signal) -> End {
        match self {
            Self::Status(_) => Self::Status128Plus.end(signal),
            Self::Status128Plus | Self::Reraise => self.end(signal),
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("signals", &self.signals)
            .field("after_signal", &self.after_signal)
            .finish_non_exhaustive()
    }
}
