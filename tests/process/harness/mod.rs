//! Runs this binary as the tests or, when a test starts it again, as that test's child.

mod child;

use std::cell::RefCell;
use std::process::{Command, ExitCode};
use std::{env, io, panic, thread};

pub use child::{Child, Ended, Status, command};
use libtest_mimic::{Arguments, Completion, Trial};

/// In a child, the test that it belongs to.
const CHILD_OF: &str = "CURFEW_CHILD_OF";

thread_local!(static TEST: RefCell<String> = const { RefCell::new(String::new()) });

type Module = (&'static str, &'static [(&'static str, fn())]);

/// Carries a child whose program has returned past the rest of its test, to the end of `main`.
struct Returned;

/// Carries a test that cannot run here to the harness, which reports it as ignored.
struct Skipped(&'static str);

/// Lists a module's tests. One that is left out is dead code, which the compiler reports.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[(&str, fn())] = &[$((stringify!($test), $test)),*];
    };
}

pub fn main(modules: &[Module]) -> ExitCode {
    let mut tests = modules.iter().flat_map(|(module, tests)| {
        tests.iter().map(move |(name, test)| (format!("{module}::{name}"), *test))
    });
    if let Ok(wanted) = env::var(CHILD_OF) {
        let (_, test) = tests.find(|(name, _)| *name == wanted).expect("the test exists");
        let payload = panic::catch_unwind(test).expect_err("the test has a program");
        return if payload.is::<Returned>() { ExitCode::SUCCESS } else { ExitCode::from(101) };
    }
    let trials = tests.map(|(name, test)| {
        Trial::ignorable_test(name.clone(), move || {
            TEST.set(name);
            match panic::catch_unwind(test).map_err(|payload| payload.downcast::<Skipped>()) {
                Ok(()) => Ok(Completion::Completed),
                Err(Ok(skipped)) => Ok(Completion::ignored_with(skipped.0)),
                Err(Err(payload)) => panic::resume_unwind(payload),
            }
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

pub fn skip(reason: &'static str) -> ! {
    panic::resume_unwind(Box::new(Skipped(reason)))
}

/// A child's `main`, as its test sees it.
pub struct Program {
    test: String,
}

/// Must come first in a test, since the child gets here by running the test from its start.
pub fn program(main: fn(argument: &str)) -> Program {
    if env::var_os(CHILD_OF).is_none() {
        return Program { test: TEST.take() };
    }
    main(&env::args().nth(1).expect("a child has an argument"));
    panic::resume_unwind(Box::new(Returned))
}

impl Program {
    pub fn command(&self, argument: &str) -> Command {
        let mut command = command(env::current_exe().unwrap());
        command.env(CHILD_OF, &self.test).arg(argument);
        command
    }

    /// Starts the child, and waits until it has called [`ready`].
    pub fn start(&self, argument: &str) -> Child {
        let mut child = Child::spawn(&mut self.command(argument));
        child.expect("ready");
        child
    }

    /// Runs the child to its end.
    pub fn run(&self, argument: &str) -> Ended {
        Child::spawn(&mut self.command(argument)).end()
    }
}

/// In a child: lets [`Program::start`] return.
pub fn ready() {
    println!("ready");
}

/// In a child: blocks until the test calls [`Child::proceed`].
pub fn pause() {
    io::stdin().read_line(&mut String::new()).unwrap();
}

/// In a child: blocks for good.
pub fn idle() -> ! {
    loop {
        thread::park();
    }
}

/// In a child: adds a hook that prints its name and the cause.
pub fn add_reporter(name: &'static str) -> curfew::Hook {
    curfew::runtime().add_hook(name, move |cause| println!("{name}: {cause}")).unwrap()
}
