//! Loaded classes: their members, their code and their source lines.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use crate::bytecode::{Code, Pool};
use crate::error::{Error, Result};
use crate::ids::{Class, ClassId, Location, MethodId, class_name};
use crate::members::{Field, Method};
use crate::vm::Vm;
use crate::wire::{Command, Data};

const PREPARED: i32 = 2;
const ARRAY: u8 = 3;
/// The method of a call that began before an agent replaced its code.
const OBSOLETE: MethodId = MethodId(0);

/// A location in the source's terms. It is shown as in a stack trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// Such as `shop.Shop$Store`.
    pub class: String,
    /// Such as `compact`.
    pub method: String,
    /// Such as `Shop.java`, if the class was compiled with it.
    pub file: Option<String>,
    /// The line, if the class was compiled with lines and the method is not native.
    pub line: Option<u32>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.method)?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "({file}:{line})"),
            (Some(file), None) => write!(f, "({file})"),
            (None, _) => Ok(()),
        }
    }
}

impl Vm {
    /// Every class and interface that is linked, by name. The others report [`Loaded`] when they are.
    ///
    /// [`Loaded`]: crate::Cause::Loaded
    pub fn classes(&mut self) -> Result<Vec<Class>> {
        let mut reply = self.wire.call(Command::new("VirtualMachine.AllClasses", 1, 3))?;
        let all = reply.list(|reply| {
            let (kind, id) = (reply.byte()?, ClassId(reply.id()?));
            let (name, status) = (class_name(&reply.text()?), reply.int()?);
            Ok((kind != ARRAY && status & PREPARED != 0).then_some(Class { id, name }))
        })?;
        let mut classes: Vec<_> = all.into_iter().flatten().collect();
        classes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(classes)
    }

    /// The class of this name, such as `java.lang.Thread`, if it is linked.
    pub fn class_named(&mut self, name: &str) -> Result<Option<Class>> {
        let signature = format!("L{};", name.replace('.', "/"));
        let command = Command::new("VirtualMachine.ClassesBySignature", 1, 2).text(&signature);
        let found = self.wire.call(command)?.list(|reply| {
            let (_kind, id, status) = (reply.byte()?, ClassId(reply.id()?), reply.int()?);
            Ok((status & PREPARED != 0).then_some(id))
        })?;
        Ok(found.into_iter().flatten().next().map(|id| Class { id, name: name.to_owned() }))
    }

    /// The class `byte[]`.
    pub fn byte_array_class(&mut self) -> Result<ClassId> {
        let command = Command::new("VirtualMachine.ClassesBySignature", 1, 2).text("[B");
        let mut reply = self.wire.call(command)?;
        let (_count, _kind) = (reply.int()?, reply.byte()?);
        reply.id().map(ClassId)
    }

    /// The name of a class.
    pub fn class_name(&mut self, class: ClassId) -> Result<&str> {
        if !self.names.contains_key(&class) {
            let command = Command::new("ReferenceType.Signature", 2, 1).id(class.0);
            self.names.insert(class, class_name(&self.wire.call(command)?.text()?));
        }
        Ok(&self.names[&class])
    }

    /// The class that this one extends.
    pub fn superclass(&mut self, class: ClassId) -> Result<Option<ClassId>> {
        let id = self.wire.call(Command::new("ClassType.Superclass", 3, 1).id(class.0))?.id()?;
        Ok((id != 0).then_some(ClassId(id)))
    }

    /// The methods that a class declares.
    pub fn methods(&mut self, class: ClassId) -> Result<Arc<[Method]>> {
        self.fetch_methods(&[class])?;
        Ok(self.methods[&class].clone())
    }

    /// Asks for the [`methods`](Self::methods) of many classes at once, which is quicker.
    pub fn fetch_methods(&mut self, classes: &[ClassId]) -> Result<()> {
        let new: Vec<_> = classes.iter().filter(|id| !self.methods.contains_key(id)).collect();
        let command = |class: &&ClassId| Command::new("ReferenceType.Methods", 2, 5).id(class.0);
        let replies = self.wire.call_all(&new.iter().map(command).collect::<Vec<_>>())?;
        for (&class, reply) in new.into_iter().zip(replies) {
            let methods = reply?.list(|reply| {
                let (id, name, descriptor) = (MethodId(reply.id()?), reply.text()?, reply.text()?);
                Ok(Method { class, id, name, descriptor, modifiers: reply.int()? })
            })?;
            self.methods.insert(class, methods.into());
        }
        Ok(())
    }

    /// The method that a location is in.
    pub fn method(&mut self, location: Location) -> Result<Method> {
        let methods = self.methods(location.class)?;
        let method = methods.iter().find(|method| method.id == location.method).cloned();
        method.ok_or_else(|| Error::Unsupported("a class was redefined while it ran".into()))
    }

    /// The fields that a class declares.
    pub fn fields(&mut self, class: ClassId) -> Result<Arc<[Field]>> {
        if !self.fields.contains_key(&class) {
            let mut reply =
                self.wire.call(Command::new("ReferenceType.Fields", 2, 4).id(class.0))?;
            let fields = reply.list(|reply| {
                let (id, name, descriptor) = (reply.id()?, reply.text()?, reply.text()?);
                Ok(Field { class, id, name, descriptor, modifiers: reply.int()? })
            })?;
            self.fields.insert(class, fields.into());
        }
        Ok(self.fields[&class].clone())
    }

    /// The constant pool of each class, as in its file. It names every member that the class has or uses.
    pub fn constants(&mut self, classes: &[ClassId]) -> Result<Vec<Bytes>> {
        let command = |id: &ClassId| Command::new("ReferenceType.ConstantPool", 2, 18).id(id.0);
        let pool = |reply: Result<Data>| {
            let mut reply = reply?;
            let _entries = reply.int()?;
            reply.bytes()
        };
        let replies = self.wire.call_all(&classes.iter().map(command).collect::<Vec<_>>())?;
        replies.into_iter().map(pool).collect()
    }

    /// The code of those methods of a class that have any and are `wanted`.
    pub fn code(&mut self, class: ClassId, wanted: impl Fn(&Method) -> bool) -> Result<Vec<Code>> {
        let methods = self.methods(class)?;
        let methods: Vec<_> = methods.iter().filter(|m| m.has_code() && wanted(m)).collect();
        if methods.is_empty() {
            return Ok(Vec::new());
        }
        let pool = Pool::parse(self.constants(&[class])?.remove(0))?;
        let bytecodes =
            |method: &&Method| Command::new("Method.Bytecodes", 6, 3).id(class.0).id(method.id.0);
        let replies = self.wire.call_all(&methods.iter().map(bytecodes).collect::<Vec<_>>())?;
        let decode = |(method, reply): (&Method, Result<Data>)| {
            Code::decode(method.clone(), &reply?.bytes()?, &pool)
        };
        methods.into_iter().zip(replies).map(decode).collect()
    }

    /// Where a location is in the source.
    pub fn place(&mut self, location: Location) -> Result<Place> {
        let commands = [
            Command::new("ReferenceType.SourceFile", 2, 7).id(location.class.0),
            Command::new("Method.LineTable", 6, 1).id(location.class.0).id(location.method.0),
        ];
        // Either is refused if the class was compiled without it.
        let mut replies = self.wire.call_all(&commands)?.into_iter().map(Result::ok);
        let file = replies.next().flatten().map(|mut reply| reply.text()).transpose()?;
        let mut line = None;
        if let Some(mut table) = replies.next().flatten() {
            let (_first, _last) = (table.id()?, table.id()?);
            let lines = table.list(|table| Ok((table.id()?, table.int()? as u32)))?;
            let before = lines.into_iter().filter(|(start, _)| *start <= location.index);
            line = before.max().map(|(_, line)| line);
        }
        let class = self.class_name(location.class)?.to_owned();
        let is_obsolete = location.method == OBSOLETE;
        let method = if is_obsolete { "<replaced>".into() } else { self.method(location)?.name };
        Ok(Place { class, method, file, line })
    }
}
