//! Where Java SE documents each of its rules.

use curfew_spec::Rule;

/// How far the sources below can be trusted.
pub const METHOD: &str = "A model compared the Java SE rules with the API documentation of Java SE \
    25 and, for the security manager and inheritance, of Java SE 17. It did not check Java SE 8's \
    text for `runFinalizersOnExit` and its security check, or Java SE 11 and 21 as a whole. It read \
    section 17.4.4 of the language specification in a third party's copy. One HotSpot rule, \
    `exit-status`, has a documented part: `exit` and `halt` pass their status on.";

pub struct Promise {
    pub documented_in: &'static str,
    /// What the rule or its steps add to the documentation.
    pub not_promised: Option<&'static str>,
}

pub fn promise(rule: Rule) -> Option<Promise> {
    let (documented_in, not_promised) = match rule {
        Rule::AddChecks => (
            "`Runtime.addShutdownHook`",
            Some("The order of the checks. A JVM may also refuse a finished thread."),
        ),
        Rule::ClosedRegistry => ("`Runtime`, \"Shutdown Sequence\"", None),
        Rule::AcceptedHookRuns => (
            "`Runtime`, \"Shutdown Sequence\"",
            Some("Anything, once a hook was started by hand: that is expressly unspecified."),
        ),
        Rule::RemovedHookNeverRuns => (
            "`Runtime.removeShutdownHook`",
            Some("It is implied, since only registered hooks are started."),
        ),
        Rule::SequenceRunsOnce => ("`Runtime.exit`, `Thread.start`", None),
        Rule::HooksConcurrent => ("`Runtime`, \"Shutdown Sequence\"; `Runtime.exit` in 17", None),
        Rule::HooksJoined => ("`Runtime`, \"Shutdown Sequence\"; `Runtime.addShutdownHook`", None),
        Rule::JoinSurvivesInterrupt => (
            "`Runtime`, \"Shutdown Sequence\"",
            Some(
                "Interrupts are not mentioned. It follows from the sequence lasting until every hook \
            has ended.",
            ),
        ),
        Rule::FilesDeleted => ("`File.deleteOnExit`", Some("That deletion comes after the hooks.")),
        Rule::NaturalEnd => ("`Runtime`, \"Shutdown Sequence\"; `Thread.setDaemon`", None),
        Rule::ExitNeverReturns => (
            "`Runtime.exit`",
            Some("Monitors are not mentioned. They stay held because the call never completes."),
        ),
        Rule::LaterExitStalls => (
            "`Runtime.exit`",
            Some(
                "The exception for slot routines. Java SE 17 documents `short-cut`, and 25 rules it \
            out.",
            ),
        ),
        Rule::HaltIsImmediate => ("`Runtime.halt`", None),
        Rule::SignalExits => (
            "`Runtime`, \"Shutdown Sequence\"; `Runtime.addShutdownHook` in 11",
            Some(
                "Which signals. 11 names the user's interrupt and a system-wide event, which on Unix \
            are INT and TERM. The status and the other signals are HotSpot's.",
            ),
        ),
        Rule::StartOnce => ("`Thread.start`, `Thread`'s constructors", None),
        Rule::JoinWaits => (
            "`Thread.join`, `Thread.interrupt`",
            Some(
                "That an interrupt survives a `join` that need not wait, or reaches a thread that is \
            not alive.",
            ),
        ),
        Rule::UncaughtEndsOneThread => (
            "`Thread.UncaughtExceptionHandler`",
            Some("That other threads go on is implied by the list of events that begin shutdown."),
        ),
        Rule::HandlerOrder => {
            ("`Thread.UncaughtExceptionHandler`, `ThreadGroup.uncaughtException`", None)
        }
        Rule::HappensBefore => {
            ("The Java Language Specification, 17.4.4", Some("The edge from `add` to the hook."))
        }
        Rule::Policy => (
            "`Runtime.exit`, `halt`, `addShutdownHook` and `removeShutdownHook` in 17",
            Some("That signals bypass the check."),
        ),
        Rule::ThreadEnds => ("`Thread.isAlive`, `Thread.join`", None),
        Rule::TimedWait => (
            "`Thread.join(long)`, `CountDownLatch.await`, `Lock.tryLock`",
            Some(
                "That a timed `await` or `lock` ignores interrupts. Java's do not, so an adapter \
            tries again.",
            ),
        ),
        _ => return None,
    };
    Some(Promise { documented_in, not_promised })
}
