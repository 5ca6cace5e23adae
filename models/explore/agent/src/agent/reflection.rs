//! Has reflection list a class's methods and constructors in the order of its file.
//!
//! HotSpot lists them by the addresses of their names, which differ from one JVM to the next. Frameworks
//! such as Spring then load classes, draw identity hashes and make their objects in another order.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::jni::{InstanceField, Jni, Object};
use super::setup::JVMTI;

/// It takes a class, and whether only the public ones are wanted.
pub type List = extern "C" fn(Jni, Object, u8) -> Object;

pub static METHODS: OnceLock<List> = OnceLock::new();
pub static CONSTRUCTORS: OnceLock<List> = OnceLock::new();
static FIELDS: OnceLock<Fields> = OnceLock::new();

/// To ask JNI for the method behind such an object would initialise its class.
struct Fields {
    name: InstanceField,
    parameters: InstanceField,
    result: InstanceField,
    constructor_parameters: InstanceField,
}

pub fn find_fields(jni: Jni) {
    let find = || {
        let (method, constructor) = (c"java/lang/reflect/Method", c"java/lang/reflect/Constructor");
        let parameters = |of| jni.instance_field(of, c"parameterTypes", c"[Ljava/lang/Class;");
        Some(Fields {
            name: jni.instance_field(method, c"name", c"Ljava/lang/String;")?,
            parameters: parameters(method)?,
            result: jni.instance_field(method, c"returnType", c"Ljava/lang/Class;")?,
            constructor_parameters: parameters(constructor)?,
        })
    };
    if let Some(fields) = find() {
        FIELDS.get_or_init(|| fields);
    }
}

pub extern "C" fn methods(jni: Jni, class: Object, is_public: u8) -> Object {
    let list = METHODS.wait()(jni, class, is_public);
    sort(jni, class, list, |fields, method| {
        let name = jni.short_text(jni.object_in(method, fields.name)?, i32::MAX)?;
        let parameters = signatures(jni, jni.object_in(method, fields.parameters)?)?;
        let result = JVMTI.wait().signature(jni.object_in(method, fields.result)?).ok()?;
        Some(format!("{name}({parameters}){result}"))
    });
    list
}

pub extern "C" fn constructors(jni: Jni, class: Object, is_public: u8) -> Object {
    let list = CONSTRUCTORS.wait()(jni, class, is_public);
    sort(jni, class, list, |fields, constructor| {
        let parameters = jni.object_in(constructor, fields.constructor_parameters)?;
        Some(format!("<init>({})V", signatures(jni, parameters)?))
    });
    list
}

fn signatures(jni: Jni, classes: Object) -> Option<String> {
    jni.elements(classes).into_iter().map(|class| JVMTI.wait().signature(class).ok()).collect()
}

/// `name_of` gives the name of an item with its descriptor. The list is null if the JVM has thrown.
fn sort(
    jni: Jni,
    class: Object,
    list: Object,
    name_of: impl Fn(&Fields, Object) -> Option<String>,
) {
    let Some(fields) = FIELDS.get().filter(|_| list != Object::NULL) else { return };
    let mut items = jni.elements(list);
    if items.len() < 2 {
        return;
    }
    // The JVM keeps the order of the file for its debug agent.
    let Ok(names) = JVMTI.wait().method_names(class) else { return };
    let places: HashMap<_, _> = names.into_iter().zip(0..).collect();
    items.sort_by_cached_key(|&item| jni.with_frame(|| places.get(&name_of(fields, item)?)));
    jni.set_elements(list, &items);
}
