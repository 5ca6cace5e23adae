//! The story so far, with the places and source files that it has looked up.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use curfew_jdwp::{Location, Place};
use curfew_report::Source;

use crate::Story;

/// Where build tools keep the source, from the current folder.
const SOURCE_FOLDERS: [&str; 4] = ["src/main/java", "src/test/java", "src", ""];

pub(super) struct Teller {
    pub is_on: bool,
    pub story: Story,
    pub places: HashMap<Location, Place>,
    /// The file of each class, if it can be found.
    sources: HashMap<String, Option<Source>>,
}

impl Teller {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, story: Story::default(), places: HashMap::new(), sources: HashMap::new() }
    }

    pub fn source(&mut self, place: &Place) -> Option<&Source> {
        self.sources.entry(place.class.clone()).or_insert_with(|| find_source(place)).as_ref()
    }
}

fn find_source(place: &Place) -> Option<Source> {
    let package = place.class.rsplit_once('.').map_or("", |(package, _)| package).replace('.', "/");
    let file = Path::new(place.file.as_ref()?).file_name()?;
    SOURCE_FOLDERS.iter().find_map(|folder| {
        let path = Path::new(folder).join(&package).join(file);
        Some(Source::new(path.display().to_string(), fs::read_to_string(&path).ok()?))
    })
}
