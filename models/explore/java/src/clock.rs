//! A clock for the JVM that moves only when the controller says so, and waits that end only then.
//! The other end is `curfew-agent`.

use std::fs::{self, File};
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::sync::Arc;
use std::time::Duration;

use curfew_agent::LIBRARY;
use curfew_jdwp::{Error, Field, Frame, Location, Method, Object, Result, Thread, Value, Vm};

use crate::memory_file;

const NAME: &str = "curfew-agent";
/// The limit that the agent's own polls have.
const POLL_MILLIS: i32 = 7;

/// The library that gives a JVM a [`Clock`]. It is a file in memory, so it leaves nothing behind.
#[derive(Debug)]
pub struct Agent(File);

impl Agent {
    /// One serves any number of JVMs.
    pub fn new() -> Result<Self> {
        Ok(Self(memory_file::create(NAME, LIBRARY)?))
    }

    /// The flags that load it from the JVM's own `descriptor`. They go before the
    /// [`Listener`](curfew_jdwp::Listener)'s. The seed varies `new Random()`. The clock starts at `date`, in
    /// seconds since 1970. The program sees so many `processors`, or else as many as the JVM does.
    pub fn flags(descriptor: RawFd, seed: u32, date: u64, processors: Option<u16>) -> [String; 7] {
        let (path, processors) = (memory_file::path(descriptor), processors.unwrap_or(0));
        [
            format!("-agentpath:{path}={seed},{date},{processors}"),
            "-XX:+UnlockDiagnosticVMOptions".into(),
            // Compiled code would read the real clock without calling the native method.
            "-XX:DisableIntrinsic=_nanoTime,_currentTimeMillis".into(),
            // JDK 8's quick compiler ignores that flag.
            "-XX:CompileCommand=quiet".into(),
            "-XX:CompileCommand=dontinline,java/lang/System.nanoTime".into(),
            "-XX:CompileCommand=dontinline,java/lang/System.currentTimeMillis".into(),
            // Or JDK 21 has two more threads, which pass the sockets of virtual threads to the pollers.
            "-Djdk.useDirectRegister=true".into(),
        ]
    }

    /// Whether this very process has loaded it, and not one that it started.
    pub fn is_in(&self, pid: u32) -> bool {
        fs::read(format!("/proc/{pid}/maps"))
            .is_ok_and(|maps| String::from_utf8_lossy(&maps).contains(NAME))
    }
}

impl AsFd for Agent {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// What a thread at one of the [`Clock`]'s breakpoints is about to do. A limit of `None` is for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// It sleeps for as long as it is held. It then throws if it has been interrupted.
    Sleeps(Option<Duration>),
    /// It is parked for as long as it is held. The controller keeps its permit.
    Parks(Option<Duration>),
    /// Once released, it waits on this monitor until a notification or an interrupt. To end the wait
    /// at its limit, interrupt it, and call [`Clock::time_out`] before it takes the monitor back.
    Waits(Option<Duration>, Object),
    /// Once released, it waits for a socket or a selector, or for [`Clock::time_out`].
    Polls(Option<Duration>),
    /// It has done so for a selector.
    Polled,
    /// It has done so for one socket.
    Answered,
    /// It gives this thread a permit.
    Unparks(Thread),
    /// It interrupts this thread.
    Interrupts(Thread),
    /// It starts this thread.
    Starts(Thread),
    /// It starts this virtual thread. The system properties may ask for so many carriers.
    StartsVirtual(Thread, Option<usize>),
    /// It has replaced the code of the class that this object stands for.
    Redefined(Object),
}

/// The time of a JVM that has loaded the [`Agent`].
#[derive(Debug)]
pub struct Clock {
    breakpoints: Arc<[Method]>,
    skipped: Field,
    timed_out: Field,
    yielded: Field,
    /// How many the program sees.
    pub processors: i64,
    /// The JDK's feature version, but 1 for JDK 8.
    pub java_version: i64,
}

impl Clock {
    /// Sets the breakpoints at which threads report a [`Wait`]. Call it before `main` is released.
    pub fn take(vm: &mut Vm) -> Result<Self> {
        let missing = || Error::Unsupported("it did not load the agent for its clock".into());
        let class = vm.class_named("curfew.Clock")?.ok_or_else(missing)?.id;
        let (breakpoints, fields) = (vm.methods(class)?, vm.fields(class)?);
        let field = |name| fields.iter().find(|f| f.name == name).cloned().ok_or_else(missing);
        vm.set_gates(breakpoints.iter().map(Method::entry))?;
        let mut number = |name| vm.static_field(&field(name)?)?.number().ok_or_else(missing);
        Ok(Self {
            breakpoints,
            skipped: field("skipped")?,
            timed_out: field("timedOut")?,
            yielded: field("yielded")?,
            processors: number("processors")?,
            java_version: number("version")?,
        })
    }

    /// Whether this is one of the clock's breakpoints.
    pub fn owns(&self, location: Location) -> bool {
        self.breakpoints.iter().any(|breakpoint| breakpoint.entry() == location)
    }

    /// What the thread reports whose innermost frame this is, if it is at one of the clock's breakpoints.
    pub fn read(&self, vm: &mut Vm, frame: Frame) -> Result<Option<Wait>> {
        let Some(breakpoint) =
            self.breakpoints.iter().find(|breakpoint| breakpoint.entry() == frame.location)
        else {
            return Ok(None);
        };
        let limit = |vm: &mut Vm| -> Result<_> {
            let nanos = vm.local(frame, 0, b'J')?.number().and_then(|n| u64::try_from(n).ok());
            Ok(nanos.map(Duration::from_nanos))
        };
        let subject = |vm: &mut Vm| vm.local(frame, 2, b'L');
        Ok(match breakpoint.name.as_str() {
            "sleeps" => Some(Wait::Sleeps(limit(vm)?)),
            "parks" => Some(Wait::Parks(limit(vm)?)),
            "waits" => {
                let limit = limit(vm)?;
                subject(vm)?.object().map(|monitor| Wait::Waits(limit, monitor))
            }
            "polls" => Some(Wait::Polls(limit(vm)?)),
            "polled" => Some(Wait::Polled),
            "answered" => Some(Wait::Answered),
            "unparks" => subject(vm)?.thread().map(Wait::Unparks),
            "starts" => subject(vm)?.thread().map(Wait::Starts),
            "startsVirtual" => {
                let carriers = vm.local(frame, 0, b'J')?.number().filter(|&count| count > 0);
                let carriers = carriers.map(|count| count as usize);
                subject(vm)?.thread().map(|thread| Wait::StartsVirtual(thread, carriers))
            }
            "redefined" => subject(vm)?.object().map(Wait::Redefined),
            _ => subject(vm)?.thread().map(Wait::Interrupts),
        })
    }

    /// Sets the time since the JVM started. Each reading adds a microsecond to it for good.
    pub fn set(&self, vm: &mut Vm, time: Duration) -> Result<()> {
        // Half the range is left for the readings.
        let nanos = time.as_nanos().min(i64::MAX as u128 / 2) as i64;
        vm.set_static_field(&self.skipped, Value::Number(nanos))
    }

    /// Tells a thread that [waits](Wait::Waits) or [polls](Wait::Polls) that its limit is over.
    /// It must have noticed before the next one is told.
    pub fn time_out(&self, vm: &mut Vm, thread: Thread) -> Result<()> {
        vm.set_static_field(&self.timed_out, Value::Object(thread.object()))
    }

    /// Has a thread that [parks](Wait::Parks) take back its latest reading of the clock.
    pub fn undo_reading(&self, vm: &mut Vm, thread: Thread) -> Result<()> {
        // A park has no other use for that message.
        self.time_out(vm, thread)
    }

    /// Whether any thread has yielded since the last call.
    pub fn take_yield(&self, vm: &mut Vm) -> Result<bool> {
        let has_yielded = vm.static_field(&self.yielded)? != Value::Number(0);
        vm.set_static_field(&self.yielded, Value::Number(0))?;
        Ok(has_yielded)
    }

    /// Whether a thread waits with a limit that this clock does not control.
    pub fn is_bypassed(&self, vm: &Vm) -> bool {
        vm.poll_limits().into_iter().any(|millis| millis > 0 && millis != POLL_MILLIS)
    }
}
