//! The few functions of JVMTI that the agent needs. `jni-sys` lacks them, so a test compares their
//! numbers with a JDK's `jvmti.h`.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::{mem, slice};

use jni_sys::{JavaVM, jint};

use super::jni::{Jni, Method, Object};
use super::virtual_threads;

const VERSION_1_1: jint = 0x3001_0100;
const ENABLE: jint = 1;
const EVENT_VM_INIT: jint = 50;
const EVENT_THREAD_START: jint = 52;
const EVENT_BREAKPOINT: jint = 62;
const EVENT_NATIVE_METHOD_BIND: jint = 67;
const EVENT_VIRTUAL_THREAD_START: jint = 87;
/// The positions of some bits in `jvmtiCapabilities`.
const CAN_GENERATE_NATIVE_METHOD_BIND_EVENTS: u32 = 30;
const CAN_GENERATE_EARLY_VMSTART: u32 = 41;
const CAN_SUPPORT_VIRTUAL_THREADS: u32 = 44;

/// The place of the callback for breakpoints among the others.
pub const BREAKPOINT_CALLBACK: usize = (EVENT_BREAKPOINT - EVENT_VM_INIT) as usize;
/// The error for a breakpoint that is set already.
pub const DUPLICATE: jint = 40;

/// The numbers of the functions that are wrapped, since other agents call them.
pub const SET_BREAKPOINT: usize = 38;
pub const CLEAR_BREAKPOINT: usize = 39;
pub const SET_EVENT_CALLBACKS: usize = 122;
pub const REDEFINE_CLASSES: usize = 87;
pub const RETRANSFORM_CLASSES: usize = 152;

/// The bits of a thread's state.
pub mod state {
    pub const ALIVE: i32 = 0x1;
    pub const RUNNABLE: i32 = 0x4;
    pub const INDEFINITELY: i32 = 0x10;
    pub const WITH_TIMEOUT: i32 = 0x20;
    pub const SLEEPING: i32 = 0x40;
    pub const WAITING: i32 = 0x80;
    pub const PARKED: i32 = 0x200;
    pub const INTERRUPTED: i32 = 0x20_0000;
}

/// The JVM's code for a failure.
pub struct Error(pub jint);

fn check(code: jint) -> Result<(), Error> {
    if code == 0 { Ok(()) } else { Err(Error(code)) }
}

/// The agent's JVMTI environment, which points to a table of functions.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jvmti(*const *const *const c_void);

// SAFETY: unlike JNI's environments, one of JVMTI's works in every thread.
unsafe impl Send for Jvmti {}
// SAFETY: unlike JNI's environments, one of JVMTI's works in every thread.
unsafe impl Sync for Jvmti {}

/// Declares functions by their numbers in the specification, which counts from 1.
macro_rules! functions {
    ($($number:literal $name:ident($($parameter:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case)]
        impl Jvmti {$(
            unsafe fn $name(self, $($parameter: $type),*) -> Result<(), Error> {
                type Function = unsafe extern "C" fn(Jvmti, $($type),*) -> jint;
                // SAFETY: the table has a function of this type there, and the caller vouches for
                // the arguments.
                check(unsafe {
                    let function = *(*self.0).add($number - 1);
                    mem::transmute::<*const c_void, Function>(function)(self, $($parameter),*)
                })
            }
        )*}
        #[cfg(test)]
        const FUNCTIONS: &[(usize, &str)] = &[$(($number, stringify!($name))),*];
    };
}

/// Where the JVM is to put a C string that it allocates. It may be null.
type Text = *mut *mut c_char;

functions! {
    2 SetEventNotificationMode(mode: jint, event: jint, thread: Object);
    17 GetThreadState(thread: Object, state: &mut jint);
    18 GetCurrentThread(thread: &mut Object);
    47 Deallocate(memory: *mut c_char);
    48 GetClassSignature(class: Object, signature: Text, generic: Text);
    52 GetClassMethods(class: Object, count: &mut jint, methods: &mut *mut Method);
    64 GetMethodName(method: Method, name: Text, descriptor: Text, generic: Text);
    65 GetMethodDeclaringClass(method: Method, class: &mut Object);
    88 GetVersionNumber(version: &mut jint);
    120 SetJNIFunctionTable(table: *const *const ());
    121 GetJNIFunctionTable(table: &mut *mut *const ());
    122 SetEventCallbacks(callbacks: *const usize, bytes: jint);
    142 AddCapabilities(capabilities: &u128);
}

type OnThread = extern "C" fn(Jvmti, Jni, Object);
type OnBind = unsafe extern "C" fn(Jvmti, *mut c_void, Object, Method, usize, &mut usize);

impl Jvmti {
    /// # Safety
    ///
    /// `vm` must be a JVM.
    pub unsafe fn of(vm: *mut JavaVM) -> Result<Self, Error> {
        let mut env = null_mut();
        // SAFETY: the caller vouches for the JVM.
        check(unsafe { (**vm).GetEnv.expect("JNI 1.2 has it")(vm, &mut env, VERSION_1_1) })?;
        Ok(Self(env.cast()))
    }

    /// Asks to be called once the JVM has booted, on each new thread, and whenever it binds a native method.
    pub fn listen(
        self,
        on_init: OnThread,
        on_start: OnThread,
        on_bind: OnBind,
    ) -> Result<(), Error> {
        // From JDK 9 on, a method that is bound as the JVM boots has a name only after an early start.
        let early = u128::from(self.java_version() >= 9) << CAN_GENERATE_EARLY_VMSTART;
        // There is a callback for each event, from the first event on.
        let mut callbacks = [0; (EVENT_VIRTUAL_THREAD_START - EVENT_VM_INIT + 1) as usize];
        let mut capabilities = 1 << CAN_GENERATE_NATIVE_METHOD_BIND_EVENTS | early;
        let mut events = vec![
            (EVENT_VM_INIT, on_init as usize),
            (EVENT_THREAD_START, on_start as usize),
            (EVENT_NATIVE_METHOD_BIND, on_bind as usize),
        ];
        if self.java_version() >= virtual_threads::FIRST_VERSION {
            capabilities |= 1 << CAN_SUPPORT_VIRTUAL_THREADS;
            events.push((EVENT_VIRTUAL_THREAD_START, on_start as usize));
        }
        for &(event, callback) in &events {
            callbacks[(event - EVENT_VM_INIT) as usize] = callback;
        }
        // SAFETY: the size is the array's own, and each callback has the type of its event.
        unsafe {
            self.AddCapabilities(&capabilities)?;
            self.SetEventCallbacks(callbacks.as_ptr(), size_of_val(&callbacks) as jint)?;
            events.iter().try_for_each(|&(event, _)| {
                self.SetEventNotificationMode(ENABLE, event, Object::NULL)
            })
        }
    }

    /// Where the function with this number is kept. HotSpot has one table for all environments.
    pub fn slot(self, number: usize) -> *mut usize {
        // SAFETY: an environment begins with the address of its table.
        unsafe { *self.0 }.wrapping_add(number - 1).cast_mut().cast()
    }

    /// Replaces the function at a position of JNI's table, which counts from 0.
    ///
    /// # Safety
    ///
    /// The table must have a function of the same type there.
    pub unsafe fn replace_in_jni(self, position: usize, function: *const ()) -> Result<(), Error> {
        let mut table = null_mut();
        // SAFETY: the JVM hands out a copy of its table, which is ours to change and to free.
        unsafe {
            self.GetJNIFunctionTable(&mut table)?;
            table.add(position).write(function);
            self.SetJNIFunctionTable(table)?;
            self.Deallocate(table.cast())
        }
    }

    /// Each agent's environment has its own.
    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// The JDK's feature version, but 1 for JDK 8.
    pub fn java_version(self) -> jint {
        let mut version = 0;
        // SAFETY: it only writes the number. It fails only on a null pointer.
        _ = unsafe { self.GetVersionNumber(&mut version) };
        (version >> 16) & 0xfff
    }

    pub fn current_thread(self) -> Result<Object, Error> {
        let mut thread = Object::NULL;
        // SAFETY: it only writes the reference.
        unsafe { self.GetCurrentThread(&mut thread) }.map(|()| thread)
    }

    /// Whether the calling thread has an interrupt pending.
    pub fn is_interrupted(self) -> bool {
        let mut state = 0;
        // SAFETY: it only writes the number.
        let result = unsafe { self.GetThreadState(Object::NULL, &mut state) };
        result.is_ok() && state & state::INTERRUPTED != 0
    }

    /// Such as `Ljava/lang/Object;wait(J)V`. It fails at the very start of the JVM.
    pub fn full_name(self, method: Method) -> Result<String, Error> {
        let mut class = Object::NULL;
        // SAFETY: it only writes the reference.
        unsafe { self.GetMethodDeclaringClass(method, &mut class)? };
        Ok(self.signature(class)? + &self.method_name(method)?)
    }

    /// Such as `Ljava/lang/Object;` or `I`.
    pub fn signature(self, class: Object) -> Result<String, Error> {
        let mut signature = null_mut();
        // SAFETY: once the call has succeeded, the text is the JVM's.
        unsafe {
            self.GetClassSignature(class, &mut signature, null_mut())?;
            self.take_text(signature)
        }
    }

    /// Such as `wait(J)V`, for each method and constructor that a class declares.
    pub fn method_names(self, class: Object) -> Result<Vec<String>, Error> {
        let (mut count, mut list) = (0, null_mut());
        // SAFETY: once the call has succeeded, the list has so many methods, and is ours to free.
        let methods = unsafe {
            self.GetClassMethods(class, &mut count, &mut list)?;
            let methods = (count > 0).then(|| slice::from_raw_parts(list, count as usize).to_vec());
            self.Deallocate(list.cast())?;
            methods
        };
        methods.into_iter().flatten().map(|method| self.method_name(method)).collect()
    }

    fn method_name(self, method: Method) -> Result<String, Error> {
        let (mut name, mut descriptor) = (null_mut(), null_mut());
        // SAFETY: once the call has succeeded, both texts are the JVM's.
        unsafe {
            self.GetMethodName(method, &mut name, &mut descriptor, null_mut())?;
            Ok(self.take_text(name)? + &self.take_text(descriptor)?)
        }
    }

    /// # Safety
    ///
    /// `text` must be a C string that JVMTI has handed out. It is freed.
    unsafe fn take_text(self, text: *mut c_char) -> Result<String, Error> {
        // SAFETY: the caller vouches for it.
        unsafe {
            let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
            self.Deallocate(text).map(|()| copy)
        }
    }
}

#[cfg(test)]
#[test]
#[ignore = "needs JAVA_HOME, of JDK 9 or later"]
fn the_numbers_are_those_of_the_jdks_header() {
    let home = std::env::var("JAVA_HOME").expect("JAVA_HOME is set");
    let header = std::fs::read_to_string(format!("{home}/include/jvmti.h")).unwrap();
    let members = |start: &str| {
        let (body, _) = header.split_once(start).unwrap().1.split_once('}').unwrap();
        body.split(';').collect::<Vec<_>>()
    };
    let table = members("typedef struct jvmtiInterface_1_ {");
    let replaced = [
        (SET_BREAKPOINT, "SetBreakpoint"),
        (CLEAR_BREAKPOINT, "ClearBreakpoint"),
        (SET_EVENT_CALLBACKS, "SetEventCallbacks"),
        (REDEFINE_CLASSES, "RedefineClasses"),
        (RETRANSFORM_CLASSES, "RetransformClasses"),
    ];
    for (number, name) in FUNCTIONS.iter().chain(&replaced) {
        assert!(table[number - 1].contains(&format!("*{name})")), "{name}");
    }
    // The first member's name is what finds the structure.
    let bits = members("unsigned int can_tag_objects");
    assert!(bits[CAN_GENERATE_NATIVE_METHOD_BIND_EVENTS as usize].contains("method_bind_events :"));
    assert!(bits[CAN_GENERATE_EARLY_VMSTART as usize].contains("can_generate_early_vmstart :"));
    if header.contains("can_support_virtual_threads") {
        assert!(bits[CAN_SUPPORT_VIRTUAL_THREADS as usize].contains("support_virtual_threads :"));
        assert!(header.contains(&format!("VIRTUAL_THREAD_START = {EVENT_VIRTUAL_THREAD_START},")));
    }
    for line in [
        format!("JVMTI_VERSION_1_1 = {VERSION_1_1:#x},"),
        format!("JVMTI_ENABLE = {ENABLE},"),
        format!("JVMTI_EVENT_VM_INIT = {EVENT_VM_INIT},"),
        format!("JVMTI_EVENT_THREAD_START = {EVENT_THREAD_START},"),
        format!("JVMTI_EVENT_BREAKPOINT = {EVENT_BREAKPOINT},"),
        format!("JVMTI_ERROR_DUPLICATE = {DUPLICATE},"),
        format!("JVMTI_EVENT_NATIVE_METHOD_BIND = {EVENT_NATIVE_METHOD_BIND},"),
    ] {
        assert!(header.contains(&line), "{line}");
    }
    for (name, bit) in [
        ("ALIVE", state::ALIVE),
        ("RUNNABLE", state::RUNNABLE),
        ("WAITING_INDEFINITELY", state::INDEFINITELY),
        ("WAITING_WITH_TIMEOUT", state::WITH_TIMEOUT),
        ("SLEEPING", state::SLEEPING),
        ("WAITING", state::WAITING),
        ("PARKED", state::PARKED),
        ("INTERRUPTED", state::INTERRUPTED),
    ] {
        assert!(header.contains(&format!("JVMTI_THREAD_STATE_{name} = {bit:#06x},")), "{name}");
    }
}
