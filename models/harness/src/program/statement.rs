//! Each operation as Java.

// A new operation has to be met here. Only a lint can say so from outside its crate.
#![deny(clippy::wildcard_enum_match_arm)]

use curfew_spec::{Denial, Handled, Op, RoutineId, ThreadId};

use super::class::Class;
use super::helper::Helper;
use super::names::literal;
use super::shape::Java;

const RUNTIME: &str = "Runtime.getRuntime()";

impl Class<'_> {
    /// `None` for what only the `curfew` dialect has.
    pub(super) fn java(&self, op: Op) -> Option<Java> {
        use Java::*;
        let names = &self.names;
        let thread = |id: ThreadId| &names.threads[id.index()];
        let file = |id| format!("new java.io.File({})", literal(self.scenario.file(id)));
        Some(match op {
            Op::Add(_, Some(_)) => return None,
            Op::Add(hook, _) => Does(format!("{RUNTIME}.addShutdownHook({});", thread(hook))),
            Op::Remove(hook) => Asks(format!("{RUNTIME}.removeShutdownHook({})", thread(hook))),
            Op::Exit(status) => Does(format!("System.exit({status});")),
            Op::Halt(status) => Does(format!("{RUNTIME}.halt({status});")),
            Op::Signal(signal) => {
                self.need(Helper::Signals);
                let name = signal.name().trim_start_matches("SIG");
                Does(format!("shell(\"kill -s {name} \" + PID);"))
            }

            Op::Start(id) => Does(format!("{}.start();", thread(id))),
            Op::Spawn(id) => Does(format!("{}().start();", thread(id))),
            Op::Join(id) => Does(format!("{}.join();", thread(id))),
            Op::JoinTimed(id) => {
                self.need(Helper::JoinTimed);
                Asks(format!("joinTimed({})", thread(id)))
            }
            Op::Interrupt(id) => Does(format!("{}.interrupt();", thread(id))),
            Op::Alive(id) => Asks(format!("{}.isAlive()", thread(id))),
            Op::Throw => Leaves("throw new RuntimeException(\"on purpose\");".into()),
            Op::StopIf(reply) => Does(format!("if (\"{reply}\".equals(result)) return;")),
            Op::Handler(whose, routine) => Does(self.set_handler(whose, routine)),

            Op::Slot { slot, routine, late } => Does(format!(
                "{}.SharedSecrets.getJavaLangAccess().registerShutdownHook({slot}, {late}, {});",
                self.internals,
                anonymous("Runnable", "public void run()", &self.call(routine, None)),
            )),
            Op::DeleteOnExit(id) => Does(format!("{}.deleteOnExit();", file(id))),
            Op::Exists(id) => Asks(format!("{}.exists()", file(id))),
            Op::Create(id) => {
                self.need(Helper::Create);
                Does(format!("create({});", file(id)))
            }
            Op::Finalizer(routine) => {
                self.need(Helper::Reachable);
                let call = self.call(routine, None);
                let object = anonymous("Object", "protected void finalize()", &call);
                Does(format!("REACHABLE.add({object});"))
            }
            Op::FinalizersOnExit(on) => {
                self.need(Helper::FinalizersOnExit);
                Does(format!("finalizeOnExit({on});"))
            }
            Op::Deny(denial) => {
                self.need(Helper::Policy);
                let field = match denial {
                    Denial::Exit => "exitDenied",
                    Denial::Hooks => "hooksDenied",
                };
                Does(format!("{field} = true;\nSystem.setSecurityManager(POLICY);"))
            }

            // An interrupt neither ends the wait for a future, nor is it consumed.
            Op::Set(flag) => Does(format!("{}.complete(null);", names.flags[flag.index()])),
            Op::Await(flag) => Does(format!("{}.join();", names.flags[flag.index()])),
            Op::Get(flag) => Asks(format!("{}.isDone()", names.flags[flag.index()])),
            Op::AwaitTimed(flag) => {
                self.need(Helper::AwaitTimed);
                Asks(format!("awaitTimed({})", names.flags[flag.index()]))
            }
            Op::LockTimed(monitor) => {
                self.need(Helper::LockTimed);
                Takes { lock: names.monitors[monitor.index()].clone(), is_timed: true }
            }
            Op::Lock(monitor) if self.is_ever_timed(monitor) => {
                Takes { lock: names.monitors[monitor.index()].clone(), is_timed: false }
            }
            Op::Lock(monitor) => {
                Opens(format!("synchronized ({})", names.monitors[monitor.index()]))
            }
            Op::Unlock(_) => Closes,
            Op::Mark => Does(String::new()),
            Op::Sleep => {
                Does("java.util.concurrent.locks.LockSupport.parkNanos(100_000_000);".into())
            }

            Op::RequestExit(_)
            | Op::ProcessExit(_)
            | Op::AwaitShutdown
            | Op::ShuttingDown
            | Op::LimitStage(_)
            | Op::Starve => return None,
            _ => return None,
        })
    }

    fn set_handler(&self, whose: Handled, routine: RoutineId) -> String {
        let handler = anonymous(
            "Thread.UncaughtExceptionHandler",
            "public void uncaughtException(Thread thread, Throwable thrown)",
            &self.call(routine, Some("thread.getName()")),
        );
        match whose {
            Handled::Thread(id) => {
                format!(
                    "{}.setUncaughtExceptionHandler({handler});",
                    self.names.threads[id.index()]
                )
            }
            Handled::Group(id) => format!("{}.handler = {handler};", self.names.groups[id.index()]),
            Handled::Default => format!("Thread.setDefaultUncaughtExceptionHandler({handler});"),
        }
    }
}

/// No lambda, which not every VM can run.
fn anonymous(supertype: &str, method: &str, body: &str) -> String {
    format!("new {supertype}() {{\n    @Override {method} {{ {body} }}\n}}")
}
