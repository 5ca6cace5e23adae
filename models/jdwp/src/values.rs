//! Reading and writing the program's values.

use crate::error::{Error, Result};
use crate::ids::{ClassId, Object, Thread};
use crate::members::{Field, Method};
use crate::threads::Frame;
use crate::vm::Vm;
use crate::wire::{Command, Data};

/// A Java value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A primitive. A `boolean` is 0 or 1, and a `float` or a `double` is its bits.
    Number(i64),
    /// A reference that is not null.
    Object(Object),
    /// `null`, or what a `void` method returns.
    Null,
}

impl Value {
    /// The number, if it is a primitive.
    pub fn number(self) -> Option<i64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The object, if it is one.
    pub fn object(self) -> Option<Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// The object, which the caller knows to be a `java.lang.Thread`.
    pub fn thread(self) -> Option<Thread> {
        self.object().map(|object| Thread(object.0))
    }

    /// How a `long` or a reference is written.
    fn bits(self) -> u64 {
        match self {
            Self::Number(number) => number.cast_unsigned(),
            Self::Object(object) => object.0,
            Self::Null => 0,
        }
    }

    fn read(data: &mut Data) -> Result<Self> {
        let bytes = match data.byte()? {
            b'V' => return Ok(Self::Null),
            b'Z' | b'B' => 1,
            b'C' | b'S' => 2,
            b'I' | b'F' => 4,
            b'J' | b'D' => 8,
            _ => {
                let id = data.id()?;
                return Ok(if id == 0 { Self::Null } else { Self::Object(Object(id)) });
            }
        };
        data.number(bytes).map(Self::Number)
    }

    fn only_one(mut reply: Data) -> Result<Self> {
        let _count = reply.int()?;
        Self::read(&mut reply)
    }
}

impl Vm {
    /// A local variable. Arguments come first, from slot 0, and a `long` takes two slots. `kind` is
    /// the first letter of its descriptor, such as `b'I'` or `b'L'`.
    pub fn local(&mut self, frame: Frame, slot: u16, kind: u8) -> Result<Value> {
        let command = Command::new("StackFrame.GetValues", 16, 1).id(frame.thread.0).id(frame.id);
        Value::only_one(self.wire.call(command.int(1).int(slot.into()).byte(kind))?)
    }

    /// The class of an object.
    pub fn class_of(&mut self, object: Object) -> Result<ClassId> {
        let command = Command::new("ObjectReference.ReferenceType", 9, 1).id(object.0);
        let mut reply = self.wire.call(command)?;
        let _kind = reply.byte()?;
        reply.id().map(ClassId)
    }

    /// The class that a `java.lang.Class` stands for.
    pub fn class_behind(&mut self, object: Object) -> Result<ClassId> {
        let command = Command::new("ClassObjectReference.ReflectedType", 17, 1).id(object.0);
        let mut reply = self.wire.call(command)?;
        let _kind = reply.byte()?;
        reply.id().map(ClassId)
    }

    /// An object's field of this name, if it has one. Of several, it is the one nearest to `Object`.
    pub fn field(&mut self, object: Object, name: &str) -> Result<Option<Value>> {
        let mut found = None;
        let mut next = Some(self.class_of(object)?);
        while let Some(class) = next {
            let fields = self.fields(class)?;
            let own = fields.iter().find(|field| field.name == name && !field.is_static());
            found = own.map(|field| field.id).or(found);
            next = self.superclass(class)?;
        }
        let Some(field) = found else { return Ok(None) };
        let command = Command::new("ObjectReference.GetValues", 9, 2).id(object.0).int(1).id(field);
        Value::only_one(self.wire.call(command)?).map(Some)
    }

    /// A static field.
    pub fn static_field(&mut self, field: &Field) -> Result<Value> {
        let command = Command::new("ReferenceType.GetValues", 2, 6).id(field.class.0);
        Value::only_one(self.wire.call(command.int(1).id(field.id))?)
    }

    /// Sets a static field that is a `long` or a reference.
    pub fn set_static_field(&mut self, field: &Field, value: Value) -> Result<()> {
        let command = Command::new("ClassType.SetValues", 3, 2).id(field.class.0);
        self.wire.call(command.int(1).id(field.id).id(value.bits())).map(drop)
    }

    /// Sets an object's field that is a `long`.
    pub fn set_long_field(&mut self, object: Object, field: &Field, value: i64) -> Result<()> {
        let command = Command::new("ObjectReference.SetValues", 9, 3).id(object.0);
        self.wire.call(command.int(1).id(field.id).id(value.cast_unsigned())).map(drop)
    }

    /// The characters of a `String`.
    pub fn text(&mut self, string: Object) -> Result<String> {
        self.wire.call(Command::new("StringReference.Value", 10, 1).id(string.0))?.text()
    }

    /// The elements of an array of references.
    pub fn elements(&mut self, array: Object) -> Result<Vec<Value>> {
        let length =
            self.wire.call(Command::new("ArrayReference.Length", 13, 1).id(array.0))?.int()?;
        if length == 0 {
            return Ok(Vec::new());
        }
        let command =
            Command::new("ArrayReference.GetValues", 13, 2).id(array.0).int(0).int(length);
        let mut reply = self.wire.call(command)?;
        let _tag = reply.byte()?;
        reply.list(Value::read)
    }

    /// Sets one element of an array of references.
    pub fn set_element(&mut self, array: Object, index: usize, value: Value) -> Result<()> {
        let command = Command::new("ArrayReference.SetValues", 13, 3).id(array.0);
        self.wire.call(command.int(index as i32).int(1).id(value.bits())).map(drop)
    }

    /// A new array of this class, full of zeros or nulls.
    pub fn new_array(&mut self, class: ClassId, length: i32) -> Result<Value> {
        let command = Command::new("ArrayType.NewInstance", 4, 1).id(class.0).int(length);
        Value::read(&mut self.wire.call(command)?)
    }

    /// Has a held thread return this array from its innermost method as soon as it is released.
    pub fn return_array(&mut self, thread: Thread, array: Value) -> Result<()> {
        let command = Command::new("ThreadReference.ForceEarlyReturn", 11, 14).id(thread.0);
        self.wire.call(command.byte(b'[').id(array.bits())).map(drop)
    }

    /// Has a thread that an event holds call exactly this method, which takes no argument. The call
    /// must neither block nor cause an event that holds the thread.
    pub fn invoke(&mut self, thread: Thread, object: Object, method: &Method) -> Result<Value> {
        let (no_arguments, alone_and_not_virtual) = (0, 3);
        let command = Command::new("ObjectReference.InvokeMethod", 9, 6).id(object.0).id(thread.0);
        let command = command.id(method.class.0).id(method.id.0);
        let mut reply = self.wire.call(command.int(no_arguments).int(alone_and_not_virtual))?;
        match (Value::read(&mut reply)?, Value::read(&mut reply)?) {
            (result, Value::Null) => Ok(result),
            _ => Err(Error::Unsupported(format!("{} threw an exception", method.name))),
        }
    }
}
