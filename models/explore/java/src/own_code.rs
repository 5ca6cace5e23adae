//! Tells the user's own classes from those of libraries, by where they are kept.
//!
//! It reads the files that the command names. The JVM knows each class's origin too, but to ask it
//! would take several commands for each class, in every execution.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use crate::class_path::{Container, open_class_path, open_module_path};
use crate::command::JavaCommand;
use crate::scope::is_jdk;
use crate::source_file;

/// Where Spring Boot keeps the application in a jar and in a war.
const APPLICATION_ROOTS: [&str; 2] = ["BOOT-INF/classes/", "WEB-INF/classes/"];

/// Some of the user's own code.
#[derive(Clone, Debug)]
pub(crate) enum Part {
    /// A class, or a package with those beneath it. An empty name is the package that has none.
    Package(String),
    /// The classes beneath a root of a jar or a folder.
    Classes(Container, &'static str),
    /// One package of a jar that has libraries packed into it.
    Bundled(Container, String),
    /// The classes whose source the launcher finds in this folder.
    Sources(PathBuf),
}

pub(crate) fn is_in(class: &str, package: &str) -> bool {
    if package.is_empty() {
        return !class.contains('.');
    }
    class.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
}

impl Part {
    pub fn has(&self, class: &str) -> bool {
        match self {
            Self::Package(package) => is_in(class, package),
            Self::Classes(container, root) => container.has(root, class),
            Self::Bundled(jar, package) => is_in(class, package) && jar.has("", class),
            Self::Sources(folder) => {
                let outermost = class.split('$').next().unwrap_or(class);
                folder.join(outermost.replace('.', "/") + ".java").is_file()
            }
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Package(package) if package.is_empty() => f.write_str("classes with no package"),
            Self::Package(package) => f.write_str(package),
            Self::Classes(container, "") => f.write_str(&shown(&container.path)),
            Self::Classes(container, root) => write!(f, "{root} of {}", shown(&container.path)),
            Self::Bundled(jar, package) => {
                write!(f, "{} in {}", Self::Package(package.clone()), shown(&jar.path))
            }
            Self::Sources(folder) => write!(f, "the sources in {}", shown(folder)),
        }
    }
}

fn shown(path: &Path) -> String {
    match env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()) {
        Some(relative) if relative.as_os_str().is_empty() => "the current folder".into(),
        relative => relative.unwrap_or(path).display().to_string(),
    }
}

/// `main_class` is the one that the JVM has loaded, which may be a launcher's.
pub(crate) fn find(command: &JavaCommand, main_class: &str) -> Vec<Part> {
    let mut containers = open_module_path(&command.module_path());
    containers.extend(open_class_path(&command.class_path()));
    let home = containers.iter().position(|container| container.has("", main_class));
    let main = match (command.source_file(), home) {
        (Some(file), _) => of_source(file),
        (None, Some(home)) => vec![of_home(containers.remove(home), main_class)],
        (None, None) if is_jdk(main_class) => Vec::new(),
        (None, None) => vec![Part::Package(package_of(main_class).into())],
    };
    // A build tool gives each module of the project as a folder, and each library as a jar.
    let folders = containers.into_iter().filter(|container| container.files.is_none());
    main.into_iter().chain(folders.map(|folder| Part::Classes(folder, ""))).collect()
}

fn package_of(class: &str) -> &str {
    class.rsplit_once('.').map_or("", |(package, _)| package)
}

fn of_source(file: &Path) -> Vec<Part> {
    let package =
        source_file::package(&String::from_utf8_lossy(&fs::read(file).unwrap_or_default()));
    // From JDK 22 on, it may use other files of the same tree.
    let folder = file.parent().filter(|folder| folder.ends_with(package.replace('.', "/")));
    let root =
        folder.and_then(|folder| folder.ancestors().nth(package.split_terminator('.').count()));
    let sources = root.map(|root| Part::Sources(root.into()));
    [Part::Package(package)].into_iter().chain(sources).collect()
}

/// The user's part of the jar or the folder that has the main class.
fn of_home(home: Container, main_class: &str) -> Part {
    let start_class = home.attribute("Start-Class");
    let main_class = start_class.as_deref().unwrap_or(main_class);
    if let Some(root) = APPLICATION_ROOTS.into_iter().find(|root| home.has(root, main_class)) {
        return Part::Classes(home, root);
    }
    if !home.has("", main_class) {
        return Part::Package(package_of(main_class).into());
    }
    // A library that is packed into another jar brings Maven's description of it along.
    let files = home.files.iter().flatten();
    let groups = files.filter_map(|file| file.strip_prefix("META-INF/maven/")?.split_once('/'));
    let (own, foreign): (Vec<_>, Vec<_>) =
        groups.map(|(group, _)| group).partition(|group| is_in(main_class, group));
    if foreign.is_empty() && start_class.is_none() {
        return Part::Classes(home, "");
    }
    // With no group of its own, the first two parts of a package are mostly its owner's domain.
    let domain = || package_of(main_class).split('.').take(2).collect::<Vec<_>>().join(".");
    let package = own.into_iter().min_by_key(|group| group.len()).map_or_else(domain, Into::into);
    Part::Bundled(home, package)
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;
    use std::io::Write;

    use tempfile::TempDir;
    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    struct Project(TempDir);

    impl Project {
        fn new() -> Self {
            Self(TempDir::new().unwrap())
        }

        fn file(&self, name: &str) -> fs::File {
            let path = self.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::File::create(path).unwrap()
        }

        fn jar(&self, name: &str, manifest: &str, files: &str) {
            let mut jar = ZipWriter::new(self.file(name));
            for file in files.split_whitespace().chain(["META-INF/MANIFEST.MF"]) {
                jar.start_file(file, SimpleFileOptions::default()).unwrap();
            }
            jar.write_all(manifest.as_bytes()).unwrap();
            jar.finish().unwrap();
        }

        /// Those of `classes` that are the user's. `~` in the command stands for the project's folder.
        fn own<'a>(&self, line: &str, main_class: &str, classes: &'a str) -> Vec<&'a str> {
            let line = line.replace('~', self.0.path().to_str().unwrap());
            let words: Vec<_> = line.split(' ').map(OsString::from).collect();
            let parts = find(&JavaCommand::parse(&words).unwrap(), main_class);
            classes.split(' ').filter(|class| parts.iter().any(|part| part.has(class))).collect()
        }
    }

    #[test]
    fn the_main_jar_and_the_folders_are_the_users() {
        let project = Project::new();
        project.jar("start.jar", "Class-Path: start.jar my%20li\r\n b/a.jar classes/\r\n", "");
        project.jar("my lib/a.jar", "", "org/apache/a/Main.class util/Store.class");
        project.jar("lib/b.jar", "", "org/apache/b/Pool.class");
        project.file("classes/Plugin.class");
        project.file("lib/broken.jar");
        let (main, classes) = ("org.apache.a.Main", "util.Store org.apache.b.Pool Plugin");
        for line in ["java -cp ~/lib/*:~/start.jar:~/missing M", "java -jar ~/start.jar"] {
            assert_eq!(project.own(line, main, classes), ["util.Store", "Plugin"], "{line}");
        }
        for line in ["java -cp ~/classes -cp ~/lib/* M", "java -cp ~/lib --module-path=~/lib -m b"]
        {
            assert_eq!(project.own(line, "org.apache.b.Pool", classes), ["org.apache.b.Pool"]);
        }
    }

    #[test]
    fn a_start_class_stands_for_the_main_class() {
        let (project, manifest) = (Project::new(), "Start-Class: shop.App\n");
        let files =
            "boot/Launcher.class BOOT-INF/classes/shop/App.class BOOT-INF/classes/Cart.class";
        project.jar("app.jar", manifest, files);
        files.split(' ').for_each(|file| drop(project.file(&format!("app/{file}"))));
        project.file("app/META-INF/MANIFEST.MF").write_all(manifest.as_bytes()).unwrap();
        for line in ["java -jar ~/app.jar", "java -cp ~/app boot.Launcher"] {
            let own =
                project.own(line, "boot.Launcher", "boot.Launcher shop.App Cart shop.Library");
            assert_eq!(own, ["shop.App", "Cart"], "{line}");
        }
    }

    #[test]
    fn libraries_that_are_packed_into_the_main_jar_are_not_the_users() {
        let project = Project::new();
        let files = "org/apache/a/cli/Main.class org/apache/a/db/Store.class org/apache/b/Pool.class \
                     META-INF/maven/org.apache.a/a/pom.xml META-INF/maven/org.apache.b/b/pom.xml";
        project.jar("all.jar", "", files);
        let classes = "org.apache.a.db.Store org.apache.b.Pool";
        let own = project.own("java -jar ~/all.jar", "org.apache.a.cli.Main", classes);
        assert_eq!(own, ["org.apache.a.db.Store"]);
    }

    #[test]
    fn a_tool_of_the_jdk_has_no_code_of_the_users() {
        let main = "sun.net.httpserver.simpleserver.Main";
        assert!(Project::new().own("java -cp ~/none -m jdk.httpserver", main, main).is_empty());
    }

    #[test]
    fn a_source_file_brings_its_package_and_its_tree() {
        let project = Project::new();
        project.file("src/a/b/Main.java").write_all(b"package a.b;").unwrap();
        project.file("script").write_all(b"#!java\npackage a.b;").unwrap();
        project.file("src/c/Store.java");
        let own = |line| project.own(line, "com.sun.Launcher", "a.b.Helper c.Store$1 c.Library");
        assert_eq!(own("java -cp ~/none ~/src/a/b/Main.java"), ["a.b.Helper", "c.Store$1"]);
        assert_eq!(own("java --source 17 ~/script"), ["a.b.Helper"]);
    }
}
