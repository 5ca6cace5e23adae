//! The JVM's names for its own things. They differ from run to run.

/// An object. It is not kept from the garbage collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Object(pub(crate) u64);

/// A Java thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Thread(pub(crate) u64);

impl Thread {
    /// Its `java.lang.Thread`.
    pub fn object(self) -> Object {
        Object(self.0)
    }
}

/// A loaded class or interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassId(pub(crate) u64);

/// A method of a loaded class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MethodId(pub(crate) u64);

/// A loaded class or interface, with its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    /// What commands take.
    pub id: ClassId,
    /// As `Class.getName` gives it: `java.util.Map$Entry`.
    pub name: String,
}

/// One instruction of a loaded method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The class that declares the method.
    pub class: ClassId,
    /// The method.
    pub method: MethodId,
    /// The offset in its bytecode, which is `u64::MAX` in a native method.
    pub index: u64,
}

impl Location {
    /// Whether this is the frame of a native method.
    pub fn is_native(self) -> bool {
        self.index == u64::MAX
    }
}

/// `java.lang.Thread` for `Ljava/lang/Thread;`. An array keeps its signature.
pub(crate) fn class_name(signature: &str) -> String {
    let name = signature.strip_prefix('L').and_then(|name| name.strip_suffix(';'));
    name.unwrap_or(signature).replace('/', ".")
}
