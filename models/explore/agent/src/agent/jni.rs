//! The few functions of JNI that the agent needs. Only the JVM makes the handles that they take.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use jni_sys::{
    JNI_OK, JNI_VERSION_1_2, JNIEnv, JavaVM, jfieldID, jmethodID, jobject, jsize, jvalue,
};

/// A reference to a Java object.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Object(jobject);

impl Object {
    pub const NULL: Self = Self(null_mut());
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Method(jmethodID);

/// A static field, with its class.
#[derive(Clone, Copy)]
pub struct Field(Object, jfieldID);

/// A field that each object of a class has.
#[derive(Clone, Copy)]
pub struct InstanceField(jfieldID);

// SAFETY: the id of a field works in every thread.
unsafe impl Send for InstanceField {}
// SAFETY: the id of a field works in every thread.
unsafe impl Sync for InstanceField {}

/// The calling thread's JNI environment.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jni(*mut JNIEnv);

/// The JVM of this process.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jvm(pub(super) *mut JavaVM);

// SAFETY: it works in every thread.
unsafe impl Send for Jvm {}
// SAFETY: it works in every thread.
unsafe impl Sync for Jvm {}

impl Jvm {
    /// The calling thread's environment, if it is a Java thread.
    pub fn jni(self) -> Option<Jni> {
        let mut env = null_mut();
        // SAFETY: the handle is the JVM's own, and the call only writes the pointer.
        let code = unsafe { (**self.0).GetEnv?(self.0, &mut env, JNI_VERSION_1_2) };
        (code == JNI_OK).then_some(Jni(env.cast()))
    }
}

/// Calls a function of the environment's table.
macro_rules! call {
    ($jni:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: the environment and the handles are the JVM's own, and other pointers come from
        // references.
        unsafe { (**$jni.0).$function.expect("JNI 1.2 has it")($jni.0, $($argument),*) }
    };
}

impl Jni {
    /// Defines a class in the boot loader, and gives a global reference to it.
    pub fn define_class(self, file: &[u8]) -> Object {
        let (bytes, length) = (file.as_ptr().cast(), file.len() as jsize);
        let class = call!(self, DefineClass(null(), null_mut(), bytes, length));
        Object(call!(self, NewGlobalRef(class)))
    }

    pub fn static_method(self, class: Object, (name, descriptor): (&CStr, &CStr)) -> Method {
        Method(call!(self, GetStaticMethodID(class.0, name.as_ptr(), descriptor.as_ptr())))
    }

    pub fn static_field(self, class: Object, (name, descriptor): (&CStr, &CStr)) -> Field {
        Field(class, call!(self, GetStaticFieldID(class.0, name.as_ptr(), descriptor.as_ptr())))
    }

    /// It is missing if this JDK has no such class or field.
    pub fn instance_field(self, class: &CStr, name: &CStr, kind: &CStr) -> Option<InstanceField> {
        let class = call!(self, FindClass(class.as_ptr()));
        let find = || call!(self, GetFieldID(class, name.as_ptr(), kind.as_ptr()));
        let field = (!class.is_null()).then(find);
        if self.catch().is_some() { None } else { field.map(InstanceField) }
    }

    /// Initialises a class, if this JDK has it.
    pub fn initialise(self, class: &CStr) {
        call!(self, FindClass(class.as_ptr()));
        self.catch();
    }

    /// Sets a static `boolean` to false, even a final one, if this JDK has it.
    pub fn clear_flag(self, class: &CStr, name: &CStr) {
        let class = call!(self, FindClass(class.as_ptr()));
        let field = (!class.is_null()).then(|| self.static_field(Object(class), (name, c"Z")));
        if let (None, Some(Field(_, field))) = (self.catch(), field) {
            call!(self, SetStaticBooleanField(class, field, 0));
        }
    }

    pub fn is_instance(self, object: Object, class: &CStr) -> bool {
        let class = call!(self, FindClass(class.as_ptr()));
        self.catch().is_none() && call!(self, IsInstanceOf(object.0, class)) != 0
    }

    /// The `String` of a system property, if it is set and may be read.
    pub fn property(self, name: &CStr) -> Option<Object> {
        let system = Object(call!(self, FindClass(c"java/lang/System".as_ptr())));
        let get = (c"getProperty", c"(Ljava/lang/String;)Ljava/lang/String;");
        let get = self.static_method(system, get);
        let arguments = [jvalue { l: call!(self, NewStringUTF(name.as_ptr())) }];
        let value = call!(self, CallStaticObjectMethodA(system.0, get.0, arguments.as_ptr()));
        (self.catch().is_none() && !value.is_null()).then_some(Object(value))
    }

    /// The reference in a field of `object`, unless it is null.
    pub fn object_in(self, object: Object, field: InstanceField) -> Option<Object> {
        Some(Object(call!(self, GetObjectField(object.0, field.0))))
            .filter(|&it| it != Object::NULL)
    }

    /// The characters of a `String`, unless it has more than `limit` of them.
    pub fn short_text(self, string: Object, limit: jsize) -> Option<String> {
        let length =
            Some(call!(self, GetStringLength(string.0))).filter(|&length| length <= limit)?;
        let mut units = vec![0; length as usize];
        call!(self, GetStringRegion(string.0, 0, length, units.as_mut_ptr()));
        String::from_utf16(&units).ok()
    }

    /// The references in an array of objects.
    pub fn elements(self, array: Object) -> Vec<Object> {
        let length = call!(self, GetArrayLength(array.0));
        call!(self, EnsureLocalCapacity(length));
        (0..length).map(|at| Object(call!(self, GetObjectArrayElement(array.0, at)))).collect()
    }

    pub fn set_elements(self, array: Object, elements: &[Object]) {
        for (at, element) in (0..).zip(elements) {
            call!(self, SetObjectArrayElement(array.0, at, element.0));
        }
    }

    /// Frees the references that `work` makes, so it must return none.
    pub fn with_frame<T>(self, work: impl FnOnce() -> T) -> T {
        let is_pushed = call!(self, PushLocalFrame(16)) == JNI_OK;
        let result = work();
        if is_pushed {
            call!(self, PopLocalFrame(null_mut()));
        }
        result
    }

    /// Overwrites a part of a `byte[]`.
    pub fn set_bytes(self, array: Object, start: jsize, bytes: &[u8]) {
        call!(
            self,
            SetByteArrayRegion(array.0, start, bytes.len() as jsize, bytes.as_ptr().cast())
        );
    }

    pub fn long_in(self, object: Object, field: InstanceField) -> i64 {
        call!(self, GetLongField(object.0, field.0))
    }

    /// HotSpot keeps it inside its own structure for the thread.
    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn set_int_in(self, object: Object, field: InstanceField, value: i32) {
        call!(self, SetIntField(object.0, field.0, value));
    }

    /// Calls a static method that takes a `long` and an object, and returns nothing.
    pub fn call_static(self, class: Object, method: Method, long: i64, object: Object) {
        let arguments = [jvalue { j: long }, jvalue { l: object.0 }];
        call!(self, CallStaticVoidMethodA(class.0, method.0, arguments.as_ptr()));
    }

    pub fn get_long(self, Field(class, field): Field) -> i64 {
        call!(self, GetStaticLongField(class.0, field))
    }

    pub fn set_long(self, Field(class, field): Field, value: i64) {
        call!(self, SetStaticLongField(class.0, field, value));
    }

    pub fn get_object(self, Field(class, field): Field) -> Object {
        Object(call!(self, GetStaticObjectField(class.0, field)))
    }

    pub fn set_null(self, Field(class, field): Field) {
        call!(self, SetStaticObjectField(class.0, field, null_mut()));
    }

    pub fn is_same(self, a: Object, b: Object) -> bool {
        call!(self, IsSameObject(a.0, b.0)) != 0
    }

    pub fn is_throwing(self) -> bool {
        call!(self, ExceptionCheck()) != 0
    }

    /// Catches the exception that is being thrown, if any.
    pub fn catch(self) -> Option<Object> {
        let exception = Object(call!(self, ExceptionOccurred()));
        call!(self, ExceptionClear());
        (exception != Object::NULL).then_some(exception)
    }

    pub fn throw(self, exception: Object) {
        call!(self, Throw(exception.0));
    }
}
