//! The few functions of JNI and JVMTI that the agent needs. Their specifications fix each one's
//! position in a table.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

/// An object, a class, a method or a field.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Reference(pub usize);

pub const NULL: Reference = Reference(0);

/// Calls the function at this position of an environment's table.
macro_rules! call {
    ($env:expr, $position:expr, ($($argument:expr => $type:ty),*) -> $result:ty) => {{
        let env = $env;
        // SAFETY: only the JVM makes environments, and each use gives the position and the types
        // that the specification gives.
        unsafe {
            let function = *(*(env.0 as *const *const usize)).add($position);
            let function = std::mem::transmute::<usize, extern "C" fn(usize $(, $type)*) -> $result>(function);
            function(env.0 $(, $argument)*)
        }
    }};
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vm(usize);

impl Vm {
    pub fn jvmti(self) -> Option<Jvmti> {
        const VERSION_1_1: c_int = 0x3001_0100;
        let mut env = 0;
        let error = call!(self, 6, (&mut env => *mut usize, VERSION_1_1 => c_int) -> c_int);
        (error == 0).then_some(Jvmti(env))
    }
}

/// The calling thread's JNI environment.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jni(usize);

impl Jni {
    /// Defines a class in the boot loader, and gives a reference that lasts.
    pub fn define_class(self, bytes: &[u8]) -> Reference {
        let class = call!(self, 5, (NULL => Reference, NULL => Reference,
            bytes.as_ptr() => *const u8, bytes.len() as c_int => c_int) -> Reference);
        call!(self, 21, (class => Reference) -> Reference)
    }

    pub fn static_method(self, class: Reference, (name, descriptor): (&CStr, &CStr)) -> Reference {
        call!(self, 113, (class => Reference, name.as_ptr() => *const c_char,
            descriptor.as_ptr() => *const c_char) -> Reference)
    }

    pub fn static_field(self, class: Reference, (name, descriptor): (&CStr, &CStr)) -> Reference {
        call!(self, 144, (class => Reference, name.as_ptr() => *const c_char,
            descriptor.as_ptr() => *const c_char) -> Reference)
    }

    pub fn call_static(self, class: Reference, method: Reference, arguments: &[Argument]) {
        call!(self, 143, (class => Reference, method => Reference,
            arguments.as_ptr() => *const Argument) -> ());
    }

    pub fn static_long(self, class: Reference, field: Reference) -> i64 {
        call!(self, 151, (class => Reference, field => Reference) -> i64)
    }

    pub fn static_object(self, class: Reference, field: Reference) -> Reference {
        call!(self, 145, (class => Reference, field => Reference) -> Reference)
    }

    pub fn clear_static_object(self, class: Reference, field: Reference) {
        call!(self, 154, (class => Reference, field => Reference, NULL => Reference) -> ());
    }

    pub fn is_same(self, a: Reference, b: Reference) -> bool {
        call!(self, 24, (a => Reference, b => Reference) -> u8) != 0
    }

    pub fn is_throwing(self) -> bool {
        call!(self, 228, () -> u8) != 0
    }

    /// Catches the exception that is being thrown, if any.
    pub fn catch(self) -> Option<Reference> {
        let exception = call!(self, 15, () -> Reference);
        call!(self, 17, () -> ());
        (exception != NULL).then_some(exception)
    }

    pub fn throw(self, exception: Reference) {
        call!(self, 13, (exception => Reference) -> c_int);
    }
}

/// An argument of a Java method.
#[repr(C)]
pub union Argument {
    pub long: i64,
    pub object: Reference,
}

type OnInit = extern "C" fn(Jvmti, Jni, Reference);
type OnBind = extern "C" fn(Jvmti, *mut c_void, Reference, Reference, usize, &mut usize);

/// The agent's JVMTI environment. Its specification numbers the functions from one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jvmti(usize);

impl Jvmti {
    /// Asks for the two events. Gives JVMTI's error code.
    pub fn listen(self, on_init: OnInit, on_bind: OnBind) -> c_int {
        const VM_INIT: usize = 50;
        const NATIVE_METHOD_BIND: usize = 67;
        const CAN_SEE_BINDS: u32 = 1 << 30;
        const CAN_START_EARLY: u32 = 1 << (41 - 32);
        // From JDK 9 on, a method that is bound as the JVM boots has a name only after an early start.
        let early = if self.java_version() >= 9 { CAN_START_EARLY } else { 0 };
        let capabilities = [CAN_SEE_BINDS, early, 0, 0];
        let mut callbacks = [0; NATIVE_METHOD_BIND - VM_INIT + 1];
        callbacks[0] = on_init as usize;
        callbacks[NATIVE_METHOD_BIND - VM_INIT] = on_bind as usize;
        let size = size_of_val(&callbacks) as c_int;
        call!(self, 142 - 1, (capabilities.as_ptr() => *const u32) -> c_int)
            | call!(self, 122 - 1, (callbacks.as_ptr() => *const usize, size => c_int) -> c_int)
            | self.enable(VM_INIT)
            | self.enable(NATIVE_METHOD_BIND)
    }

    fn enable(self, event: usize) -> c_int {
        call!(self, 2 - 1, (1 => c_int, event as c_int => c_int, NULL => Reference) -> c_int)
    }

    /// The JDK's feature version, but 1 for JDK 8.
    pub fn java_version(self) -> c_int {
        let mut version = 0;
        call!(self, 88 - 1, (&mut version => *mut c_int) -> c_int);
        (version >> 16) & 0xfff
    }

    pub fn current_thread(self) -> Reference {
        let mut thread = NULL;
        call!(self, 18 - 1, (&mut thread => *mut Reference) -> c_int);
        thread
    }

    pub fn is_interrupted(self) -> bool {
        const INTERRUPTED: c_int = 0x20_0000;
        let mut state = 0;
        call!(self, 17 - 1, (NULL => Reference, &mut state => *mut c_int) -> c_int);
        state & INTERRUPTED != 0
    }

    /// Such as `Ljava/lang/Object;wait(J)V`. It is empty at the very start of the JVM.
    pub fn full_name(self, method: Reference) -> String {
        type Out = *mut *mut c_char;
        let (mut class, mut parts) = (NULL, [null_mut(); 3]);
        let [signature, name, descriptor] = &mut parts;
        if call!(self, 65 - 1, (method => Reference, &mut class => *mut Reference) -> c_int) == 0 {
            call!(self, 48 - 1, (class => Reference, signature => Out, null_mut() => Out) -> c_int);
            call!(self, 64 - 1, (method => Reference, name => Out, descriptor => Out,
                null_mut() => Out) -> c_int);
        }
        let mut full = String::new();
        for part in parts.into_iter().filter(|part| !part.is_null()) {
            // SAFETY: JVMTI has just made this C string, which is freed only below.
            full += &unsafe { CStr::from_ptr(part) }.to_string_lossy();
            call!(self, 47 - 1, (part => *mut c_char) -> c_int);
        }
        full
    }
}

/// The address of a function that the JVM exports, or 0.
pub fn exported(name: &CStr) -> usize {
    unsafe extern "C" {
        fn dlsym(library: *mut c_void, name: *const c_char) -> usize;
    }
    // SAFETY: a null library means all that are loaded, and the name is a C string.
    unsafe { dlsym(null_mut(), name.as_ptr()) }
}
