//! The class through which the agent and the debugger talk. In Java it would be:
//!
//! ```java
//! package curfew;
//! class Clock {
//!     static long skipped;     // the nanoseconds that the debugger has let pass
//!     static Object timedOut;  // the thread whose limit the debugger has just declared over
//!     static long processors;  // how many the program sees
//!     static long version;     // the JDK's feature version
//!     static long yielded;     // 1 if a thread has yielded since the debugger last looked
//!     static void sleeps(long nanos, Object subject) {}  // and so on, for each `Report`
//! }
//! ```

use std::ffi::CStr;
use std::sync::OnceLock;

use super::jni::{Field, Jni, Method, Object};
use super::processors;
use super::setup::JVMTI;

/// What a thread tells the debugger. The debugger's `Wait` says what each means.
#[derive(Clone, Copy)]
pub enum Report {
    Sleeps,
    Parks,
    Waits,
    Polls,
    Polled,
    Answered,
    Unparks,
    Interrupts,
    Starts,
    StartsVirtual,
    Redefined,
}

/// The method of each [`Report`], in the same order.
const METHODS: [&CStr; 11] = [
    c"sleeps",
    c"parks",
    c"waits",
    c"polls",
    c"polled",
    c"answered",
    c"unparks",
    c"interrupts",
    c"starts",
    c"startsVirtual",
    c"redefined",
];
const DESCRIPTOR: &CStr = c"(JLjava/lang/Object;)V";
const SKIPPED: (&CStr, &CStr) = (c"skipped", c"J");
const TIMED_OUT: (&CStr, &CStr) = (c"timedOut", c"Ljava/lang/Object;");
const PROCESSORS: (&CStr, &CStr) = (c"processors", c"J");
const VERSION: (&CStr, &CStr) = (c"version", c"J");
const YIELDED: (&CStr, &CStr) = (c"yielded", c"J");

pub struct Class {
    class: Object,
    methods: [Method; METHODS.len()],
    skipped: Field,
    timed_out: Field,
    yielded: Field,
}

// SAFETY: a global reference, and the ids of methods and fields, work in every thread.
unsafe impl Send for Class {}
// SAFETY: a global reference, and the ids of methods and fields, work in every thread.
unsafe impl Sync for Class {}

/// The class, once the JVM has booted. Until then every wait is real.
pub static CLASS: OnceLock<Class> = OnceLock::new();

pub fn define(jni: Jni) {
    let class = jni.define_class(&class_file());
    jni.set_long(jni.static_field(class, PROCESSORS), processors::count().into());
    jni.set_long(jni.static_field(class, VERSION), JVMTI.wait().java_version().into());
    let defined = Class {
        class,
        methods: METHODS.map(|name| jni.static_method(class, (name, DESCRIPTOR))),
        skipped: jni.static_field(class, SKIPPED),
        timed_out: jni.static_field(class, TIMED_OUT),
        yielded: jni.static_field(class, YIELDED),
    };
    CLASS.get_or_init(|| defined);
}

impl Class {
    /// Stops at the report's breakpoint, and returns once the debugger has resumed the thread.
    pub fn report(&self, jni: Jni, report: Report, nanos: i64, subject: Object) {
        let thrown = jni.catch();
        jni.call_static(self.class, self.methods[report as usize], nanos, subject);
        if let Some(exception) = thrown {
            jni.throw(exception);
        }
    }

    pub fn is(&self, jni: Jni, class: Object) -> bool {
        jni.is_same(self.class, class)
    }

    pub fn skipped(&self, jni: Jni) -> i64 {
        jni.get_long(self.skipped)
    }

    /// A report would do too, but would slow a loop that yields by far.
    pub fn note_yield(&self, jni: Jni) {
        jni.set_long(self.yielded, 1);
    }

    /// Whether the debugger has declared this thread's limit over. It says so only once.
    pub fn take_time_out(&self, jni: Jni) -> bool {
        let thread = jni.get_object(self.timed_out);
        let is_this = thread != Object::NULL
            && JVMTI.wait().current_thread().is_ok_and(|current| jni.is_same(thread, current));
        if is_this {
            jni.set_null(self.timed_out);
        }
        is_this
    }
}

/// The class in the format of the JVM specification's chapter 4, which is nearly all 16-bit words.
fn class_file() -> Vec<u8> {
    const STATIC: u16 = 0x8;
    const VOLATILE: u16 = 0x40;
    let mut texts = Vec::new();
    // Constants 1 and 2 are this class and its superclass, and the texts follow.
    let mut number = |text: &'static CStr| {
        texts.push(text.to_bytes());
        texts.len() as u16 + 2
    };
    let classes = [number(c"curfew/Clock"), number(c"java/lang/Object")];
    let (code, descriptor) = (number(c"Code"), number(DESCRIPTOR));

    let (flags, this, superclass, interfaces, fields) = (0, 1, 2, 0, 5);
    let mut members = vec![flags, this, superclass, interfaces, fields];
    for (name, descriptor) in [SKIPPED, TIMED_OUT, PROCESSORS, VERSION, YIELDED] {
        members.extend([STATIC | VOLATILE, number(name), number(descriptor), 0]);
    }
    members.push(METHODS.len() as u16);
    for name in METHODS {
        let (attributes, code_bytes, stack, locals) = (1, 16, 2, 3);
        members.extend([STATIC, number(name), descriptor, attributes, code, 0, code_bytes]);
        // `aload_2`, `pop`, `nop`, `return`; then no handlers and no attributes.
        members.extend([stack, locals, 0, 4, 0x2c57, 0x00b1, 0, 0]);
    }
    members.push(0);

    let header = [0xcafe, 0xbabe, 0, 50, texts.len() as u16 + 3];
    let mut file: Vec<u8> = header.into_iter().flat_map(u16::to_be_bytes).collect();
    for name in classes {
        file.push(7);
        file.extend(name.to_be_bytes());
    }
    for text in texts {
        file.push(1);
        file.extend((text.len() as u16).to_be_bytes());
        file.extend(text);
    }
    file.extend(members.into_iter().flat_map(u16::to_be_bytes));
    file
}

#[cfg(test)]
#[test]
#[ignore = "needs JAVA_HOME"]
fn javap_reads_the_class_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Clock.class");
    std::fs::write(&path, class_file()).unwrap();
    let javap = std::env::var("JAVA_HOME").expect("JAVA_HOME is set") + "/bin/javap";
    let output = std::process::Command::new(javap).arg("-c").arg(path).output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    let head =
        ["class curfew.Clock", "volatile long skipped", "volatile java.lang.Object timedOut"];
    let methods = METHODS.map(|name| format!("{}(long, java.lang.Object)", name.to_string_lossy()));
    for part in head.into_iter().chain(methods.iter().map(String::as_str)) {
        assert!(listing.contains(part), "no `{part}` in {listing}");
    }
    assert_eq!(listing.matches("3: return").count(), METHODS.len());
}
