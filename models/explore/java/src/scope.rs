//! Which classes threads are switched in.

use curfew_report::suite::{Error, Result, Section};

/// The JDK's own code is trusted, and runs without a switch unless it blocks.
pub(crate) const JDK: [&str; 6] = ["java.", "javax.", "jdk.", "sun.", "com.sun.", "curfew.Clock"];

/// How closely the threads are followed in a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    /// They are switched only where they block.
    Blocking,
    /// Also where they synchronise or write out.
    Synchronising,
    /// Also at plain fields, and at calls of other code. This is the user's own code.
    Full,
}

#[derive(Clone, Debug)]
pub(crate) struct Scope {
    /// The user's own packages. An empty name is the package that has none.
    own: Vec<String>,
    /// Whether the user chose them.
    is_narrowed: bool,
}

pub(crate) fn is_jdk(class: &str) -> bool {
    JDK.iter().any(|prefix| class.starts_with(prefix))
}

/// The name of a package or a class, from what the user typed.
pub(crate) fn package(typed: &str) -> Result<String> {
    let name = typed.trim().replace('/', ".").trim_end_matches(['*', '.']).to_owned();
    let is_name = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
    };
    if !name.split('.').all(is_name) {
        let message = format!("--switch-in takes a package or a class, and not `{typed}`");
        return Err(Error::new(message).help("give a name such as com.example"));
    }
    if is_jdk(&format!("{name}.")) {
        return Err(Error::new(format!("threads are never switched in the JDK's own `{name}`")));
    }
    Ok(name)
}

impl Scope {
    pub fn new(packages: &[String], main_class: &str) -> Self {
        if !packages.is_empty() {
            return Self { own: packages.to_vec(), is_narrowed: true };
        }
        // `com.example.cli.Main` stands for all of `com.example`. The JDK's class is the main one
        // when a source file is launched.
        let package = main_class.rsplit_once('.').filter(|_| !is_jdk(main_class));
        let parts: Vec<_> = package.map_or("", |(package, _)| package).split('.').take(2).collect();
        Self { own: vec![parts.join(".")], is_narrowed: false }
    }

    pub fn depth(&self, class: &str) -> Depth {
        if is_jdk(class) || class.contains("$$Lambda") {
            Depth::Blocking
        } else if self.own.iter().any(|package| is_in(class, package)) {
            Depth::Full
        } else if self.is_narrowed {
            Depth::Blocking
        } else {
            Depth::Synchronising
        }
    }

    pub fn section(&self) -> Section {
        let name = |package: &String| {
            if package.is_empty() { "classes with no package".into() } else { package.clone() }
        };
        let own = self.own.iter().map(name).collect::<Vec<String>>().join(", ");
        let mut rows = vec![(own, "at fields, calls and locks")];
        if self.is_narrowed {
            rows.push(("all other code".into(), "only where they block"));
        } else {
            rows.push(("other packages".into(), "where they synchronise or write out"));
            rows.push(("the JDK".into(), "only where they block"));
        }
        Section::new("Threads were switched in", rows)
    }
}

pub(crate) fn is_in(class: &str, package: &str) -> bool {
    if package.is_empty() {
        return !class.contains('.');
    }
    class.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_class_says_whose_code_is_whose() {
        let scope = Scope::new(&[], "com.shop.cli.Main");
        assert_eq!(scope.depth("com.shop.store.Store$1"), Depth::Full);
        assert_eq!(scope.depth("com.shopping.Cart"), Depth::Synchronising);
        assert_eq!(scope.depth("java.util.Timer"), Depth::Blocking);
        assert_eq!(Scope::new(&[], "Main").depth("Store"), Depth::Full);
    }

    #[test]
    fn packages_are_taken_as_people_type_them() {
        for typed in ["org.h2", " org.h2.* ", "org/h2/"] {
            let scope = Scope::new(&[package(typed).unwrap()], "Main");
            assert_eq!(
                [scope.depth("org.h2.Driver"), scope.depth("Main")],
                [Depth::Full, Depth::Blocking]
            );
        }
        for typed in ["", "*", "org..h2", "org h2", "java.util"] {
            assert!(package(typed).is_err(), "{typed}");
        }
    }
}
