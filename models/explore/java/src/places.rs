//! Names the places in a JVM's code, and finds their source files.
//!
//! While the program runs, this asks the JVM only about classes that it has named already. Naming an
//! object takes an identity hash, which would make a traced execution differ from the others.

use std::collections::hash_map::{Entry, HashMap};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use curfew_explore::trace;
use curfew_jdwp::{ClassId, Location, Place, Result, Vm};
use curfew_report::Source;

use crate::scope;

/// Where build tools keep the source, from the current folder.
const SOURCE_FOLDERS: [&str; 4] = ["src/main/java", "src/test/java", "src", ""];

/// What has been looked up so far.
#[derive(Default)]
pub(crate) struct Places {
    places: HashMap<Location, Place>,
    /// The file of each class, if it can be found.
    sources: HashMap<String, Option<Arc<Source>>>,
}

impl Places {
    pub fn of(&mut self, vm: &mut Vm, stack: &[Location]) -> Result<Vec<Place>> {
        for &at in stack {
            if let Entry::Vacant(entry) = self.places.entry(at) {
                entry.insert(vm.place(at)?);
            }
        }
        Ok(stack.iter().map(|at| self.places[at].clone()).collect())
    }

    /// The same for a thread that waits for a monitor. The interpreter has by then gone past the
    /// instruction that takes it, and so to the first line inside the block.
    pub fn of_entering(&mut self, vm: &mut Vm, stack: &[Location]) -> Result<Vec<Place>> {
        let mut stack = stack.to_vec();
        if let Some(top) = stack.first_mut().filter(|top| !top.is_native()) {
            top.index = top.index.saturating_sub(1);
        }
        self.of(vm, &stack)
    }

    /// Drops the places in a class.
    pub fn forget(&mut self, class: ClassId) {
        self.places.retain(|at, _| at.class != class);
    }

    /// It is called `Shop.java:12`, or by its method if the class was compiled without lines.
    pub fn locate(&mut self, place: &Place) -> trace::Location {
        let name = match (&place.file, place.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            _ => format!("{}.{}", short(&place.class), place.method),
        };
        let file = self.sources.entry(place.class.clone()).or_insert_with(|| find_source(place));
        let number = place.line.filter(|&line| line > 0).map(|line| line as usize);
        trace::Location { name, source: file.clone().zip(number) }
    }
}

fn find_source(place: &Place) -> Option<Arc<Source>> {
    let package = place.class.rsplit_once('.').map_or("", |(package, _)| package).replace('.', "/");
    let file = Path::new(place.file.as_ref()?).file_name()?;
    SOURCE_FOLDERS.iter().find_map(|folder| {
        let path = Path::new(folder).join(&package).join(file);
        Some(Source::new(path.display().to_string(), fs::read_to_string(&path).ok()?).into())
    })
}

/// `Store` for `com.shop.Shop$Store`, and `Shop$1` for a class with no name.
pub(crate) fn short(class: &str) -> &str {
    let class = class.rsplit('.').next().unwrap_or(class);
    let inner = class.rsplit('$').next().filter(|name| name.starts_with(char::is_alphabetic));
    inner.unwrap_or(class)
}

/// Whether it is the user's code or a library's, and not the JDK's.
pub(crate) fn is_users(place: &Place) -> bool {
    !scope::is_jdk(&place.class) && !place.class.contains("$$Lambda")
}

/// The method of the JDK's that the program has called in this stack, such as `CountDownLatch.await`.
pub(crate) fn call_into_jdk(stack: &[Place]) -> String {
    let inside = stack.iter().take_while(|place| !is_users(place));
    let mut calls = inside.filter(|place| !place.class.contains("$$Lambda"));
    let call = if stack.iter().any(is_users) {
        calls.last()
    } else {
        // A thread of a pool has no frame of the program's.
        calls.find(|place| !place.class.contains(".locks.") && !place.class.ends_with("Unsafe"))
    };
    call.map_or("the JVM".into(), |call| format!("{}.{}", short(&call.class), call.method))
}
