//! The version of a JVM's class library, which decides its dialect.

use std::ops::RangeInclusive;

use curfew_spec::Dialect;

/// Where each dialect begins. `docs/jvms.md` says what each bound rests on.
const FIRST_RELEASES: [(Version, Dialect); 8] = [
    (java_8(0), Dialect::Jdk8u112),
    (java_8(152), Dialect::Jdk8u192),
    (java_8(351), Dialect::Jdk11),
    (java(9), Dialect::Jdk8u192),
    (java(11), Dialect::Jdk11),
    (java(14), Dialect::Jdk17),
    (java(20), Dialect::Jdk21),
    (java(24), Dialect::Jdk25),
];

/// Both ends of each were run, and fit the same dialect. `ci/dialect-bounds` runs them again.
const MEASURED: [RangeInclusive<Version>; 8] = [
    java_8(112)..=java_8(144),
    java_8(192)..=java_8(332),
    java_8(382)..=java_8(472),
    java(9)..=java(10),
    java(11)..=java(11),
    java(17)..=java(17),
    java(20)..=java(23),
    java(24)..=java(25),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub feature: u32,
    /// Only Java 8's updates differ in behaviour, so it is 0 for the others.
    update: u32,
}

const fn java(feature: u32) -> Version {
    Version { feature, update: 0 }
}

const fn java_8(update: u32) -> Version {
    Version { feature: 8, update }
}

impl Version {
    /// What a Java program is written for, when the runtime under test is no JDK.
    pub const RECENT: Version = java(21);

    /// Reads the property `java.version` of Java 8 or later, such as `1.8.0_112` or `17.0.15`.
    pub fn parse(text: &str) -> Option<Self> {
        let numbers = text.strip_prefix("1.").unwrap_or(text).split(['.', '_', '-', '+']);
        let numbers: Vec<u32> = numbers.map_while(|number| number.parse().ok()).collect();
        match *numbers.first()? {
            ..8 => None,
            8 => Some(java_8(numbers.get(2).copied().unwrap_or(0))),
            feature => Some(java(feature)),
        }
    }

    /// `8u112` or `17`.
    pub fn label(self) -> String {
        match self.feature {
            8 => format!("8u{}", self.update),
            feature => feature.to_string(),
        }
    }

    pub fn dialect(self) -> Dialect {
        let begun = FIRST_RELEASES.iter().rfind(|(first, _)| *first <= self);
        begun.expect("no version is older than Java 8").1
    }

    pub fn is_measured(self) -> bool {
        MEASURED.iter().any(|range| range.contains(&self))
    }

    /// The package of `SharedSecrets`, through which a system slot is claimed.
    pub fn internals(self) -> &'static str {
        match self.feature {
            ..=8 => "sun.misc",
            9..=11 => "jdk.internal.misc",
            _ => "jdk.internal.access",
        }
    }

    /// The flag that lets a class use [`internals`](Self::internals), if it needs one.
    pub fn exports_flag(self) -> Option<String> {
        let flag = format!("--add-exports=java.base/{}=ALL-UNNAMED", self.internals());
        (self.feature >= 9).then_some(flag)
    }

    /// The flag that lets a program set a security manager, if it needs one and there is one.
    pub fn security_flag(self) -> Option<String> {
        (18..=23).contains(&self.feature).then(|| "-Djava.security.manager=allow".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_picks_the_dialect() {
        for (text, label, dialect, is_measured) in [
            ("1.8.0", "8u0", Dialect::Jdk8u112, false),
            ("1.8.0_144", "8u144", Dialect::Jdk8u112, true),
            ("1.8.0_172", "8u172", Dialect::Jdk8u192, false),
            ("1.8.0_332", "8u332", Dialect::Jdk8u192, true),
            ("1.8.0_362", "8u362", Dialect::Jdk11, false),
            ("1.8.0_382", "8u382", Dialect::Jdk11, true),
            ("1.8.0_412-internal", "8u412", Dialect::Jdk11, true),
            ("9.0.7.1", "9", Dialect::Jdk8u192, true),
            ("11.0.9.1", "11", Dialect::Jdk11, true),
            ("13.0.2", "13", Dialect::Jdk11, false),
            ("14", "14", Dialect::Jdk17, false),
            ("17.0.15", "17", Dialect::Jdk17, true),
            ("20-internal", "20", Dialect::Jdk21, true),
            ("23.0.2", "23", Dialect::Jdk21, true),
            ("24.0.1", "24", Dialect::Jdk25, true),
            ("26-ea", "26", Dialect::Jdk25, false),
        ] {
            let version = Version::parse(text).unwrap();
            let found = (version.label(), version.dialect(), version.is_measured());
            assert_eq!(found, (label.into(), dialect, is_measured));
        }
        assert_eq!([Version::parse("1.7.0_161"), Version::parse("none")], [None, None]);
    }

    #[test]
    fn the_version_picks_the_flags() {
        for (version, internals, opts_in) in [
            (java_8(112), "sun.misc", false),
            (java(11), "jdk.internal.misc", false),
            (java(17), "jdk.internal.access", false),
            (java(21), "jdk.internal.access", true),
            (java(24), "jdk.internal.access", false),
        ] {
            assert_eq!(version.internals(), internals);
            assert_eq!(version.exports_flag().is_some(), internals != "sun.misc");
            assert_eq!(version.security_flag().is_some(), opts_in);
        }
    }
}
