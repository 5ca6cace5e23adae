//! Which target of a Cargo project is meant.

use std::path::PathBuf;

use cargo_metadata::{Metadata, MetadataCommand, Package, TargetKind};
use curfew_report::suite::{Error, Result};

/// What Cargo is to build.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CargoTarget {
    /// The name of the binary, the example or the test.
    pub name: String,
    /// Which of those it is.
    pub kind: Kind,
    /// The package that has it, if several in the workspace do.
    pub package: Option<String>,
    /// The project's `Cargo.toml`, unless Cargo is to look for it.
    pub manifest_path: Option<PathBuf>,
    /// Further flags for Cargo, such as those for features and profiles.
    pub flags: Vec<String>,
}

/// The kinds of target that Cargo can start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// What `cargo run --bin` starts.
    #[default]
    Bin,
    /// What `cargo run --example` starts.
    Example,
    /// What `cargo test --test` starts.
    Test,
}

impl From<Kind> for TargetKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Bin => Self::Bin,
            Kind::Example => Self::Example,
            Kind::Test => Self::Test,
        }
    }
}

impl CargoTarget {
    pub(crate) fn metadata(&self) -> Result<Metadata> {
        let mut command = MetadataCommand::new();
        command.no_deps().cargo_path("cargo");
        if let Some(path) = &self.manifest_path {
            command.manifest_path(path);
        }
        command.exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                Error::new(stderr.trim().trim_start_matches("error: "))
            }
            error => Error::new(error),
        })
    }

    pub(crate) fn package<'a>(&self, metadata: &'a Metadata) -> Result<&'a Package> {
        let (kind, name) = (TargetKind::from(self.kind), &self.name);
        let mut packages = metadata.workspace_packages();
        if let Some(wanted) = &self.package {
            packages.retain(|package| *package.name == *wanted);
            if packages.is_empty() {
                return Err(Error::new(format!("the workspace has no package `{wanted}`")));
            }
        }
        let targets = |package: &'a Package| {
            let of_kind = package.targets.iter().filter(|target| target.is_kind(self.kind.into()));
            of_kind.map(|target| target.name.as_str())
        };
        let names: Vec<_> = packages.iter().flat_map(|package| targets(package)).collect();
        packages.retain(|package| targets(package).any(|target| target == name));
        match packages[..] {
            [package] => Ok(package),
            [] if names.is_empty() => Err(Error::new(format!("the project has no {kind} at all"))),
            [] => Err(Error::new(format!("the project has no {kind} `{name}`"))
                .help(format!("it has {}", names.join(", ")))),
            _ => Err(Error::new(format!("several packages have a {kind} `{name}`"))
                .help("choose one with --package")),
        }
    }
}
