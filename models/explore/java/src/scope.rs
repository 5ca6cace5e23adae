//! Which classes threads are switched in.

use curfew_report::suite::{Error, Result, Section};
use curfew_stacks::JDK_PREFIXES;

use crate::own_code::Part;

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
    own: Vec<Part>,
    /// Whether the user has named that code.
    is_narrowed: bool,
}

/// The JDK's own code is trusted, and runs without a switch unless it blocks. So does the agent's class.
pub(crate) fn jdk_prefixes() -> impl Iterator<Item = &'static str> {
    JDK_PREFIXES.iter().copied().chain(["curfew.Clock"])
}

pub(crate) fn is_jdk(class: &str) -> bool {
    jdk_prefixes().any(|prefix| class.starts_with(prefix))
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
    /// The packages that the user has named.
    pub fn narrowed(packages: &[String]) -> Self {
        Self { own: packages.iter().cloned().map(Part::Package).collect(), is_narrowed: true }
    }

    /// All code outside the JDK, of which `own` is the user's.
    pub fn whole(own: Vec<Part>) -> Self {
        Self { own, is_narrowed: false }
    }

    pub fn depth(&self, class: &str) -> Depth {
        if is_jdk(class) || class.contains("$$Lambda") {
            Depth::Blocking
        } else if self.own.iter().any(|part| part.has(class)) {
            Depth::Full
        } else if self.is_narrowed {
            Depth::Blocking
        } else {
            Depth::Synchronising
        }
    }

    pub fn section(&self) -> Section {
        let row = |part: &Part| (part.to_string(), "at fields, calls and locks");
        let mut rows: Vec<_> = self.own.iter().map(row).collect();
        if self.is_narrowed {
            rows.push(("all other code".into(), "only where they block"));
        } else {
            rows.push(("libraries".into(), "where they synchronise or write out"));
            rows.push(("the JDK".into(), "only where they block"));
        }
        Section::new("Threads were switched in", rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn own_code_is_followed_most_closely_and_the_jdk_least() {
        let scope = Scope::whole(vec![Part::Package("com.shop".into()), Part::Package("".into())]);
        assert_eq!(scope.depth("com.shop.store.Store$1"), Depth::Full);
        assert_eq!(scope.depth("com.shopping.Cart"), Depth::Synchronising);
        assert_eq!(scope.depth("java.util.Timer"), Depth::Blocking);
        assert_eq!(scope.depth("Store"), Depth::Full);
    }

    #[test]
    fn the_jdk_shares_javax_and_com_sun_with_others() {
        let scope = Scope::whole(vec![Part::Package(package("com.sun.enterprise").unwrap())]);
        assert_eq!(scope.depth("com.sun.enterprise.v3.server.AppServerStartup"), Depth::Full);
        for library in
            ["javax.servlet.http.HttpServlet", "com.sun.jna.Native", "com.sun.xml.ws.Closeable"]
        {
            assert_eq!(scope.depth(library), Depth::Synchronising, "{library}");
        }
        for class in
            ["javax.sql.DataSource", "com.sun.proxy.$Proxy0", "com.sun.net.httpserver.Filter"]
        {
            assert_eq!(scope.depth(class), Depth::Blocking, "{class}");
        }
    }

    #[test]
    fn packages_are_taken_as_people_type_them() {
        for typed in ["org.h2", " org.h2.* ", "org/h2/"] {
            let scope = Scope::narrowed(&[package(typed).unwrap()]);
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
