//! What one report calls its threads and objects.

use curfew::platform::Identity;

use crate::engine::Label;
use crate::timeline::Timeline;

pub(super) struct Names {
    /// In the timeline's order, with a number where several have one name.
    threads: Vec<(u64, String)>,
    /// In the order of their first mention.
    objects: Vec<(usize, Label, String)>,
}

impl Names {
    pub fn new(timeline: &Timeline) -> Self {
        let all = &timeline.threads;
        let numbered = |(index, (id, name)): (usize, &(u64, String))| {
            let namesakes =
                |threads: &[(u64, String)]| threads.iter().filter(|it| it.1 == *name).count();
            match namesakes(all) {
                1 => (*id, name.clone()),
                _ => (*id, format!("{name}#{}", namesakes(&all[..=index]))),
            }
        };
        Self { threads: all.iter().enumerate().map(numbered).collect(), objects: Vec::new() }
    }

    pub fn thread(&self, index: usize) -> &str {
        &self.threads[index].1
    }

    pub fn by_id(&self, id: u64) -> Option<&str> {
        self.threads.iter().find(|(known, _)| *known == id).map(|(_, name)| name.as_str())
    }

    pub fn identity(&self, thread: &Identity) -> String {
        self.by_id(thread.id()).unwrap_or(thread.name()).to_owned()
    }

    /// Such as `Mutex 2`. `None` for an object that the program never names.
    pub fn object(&mut self, object: usize, label: Label) -> Option<String> {
        if label.what.is_empty() {
            return None;
        }
        if let Some((.., name)) = self.objects.iter().find(|(known, ..)| *known == object) {
            return Some(name.clone());
        }
        let before = self.objects.iter().filter(|(_, known, _)| known.what == label.what).count();
        let name = format!("{} {}", label.what, before + 1);
        self.objects.push((object, label, name.clone()));
        Some(name)
    }

    /// Where each object was made.
    pub fn legend(&self) -> Option<String> {
        let line =
            |(_, label, name): &(_, Label, String)| format!("{name} is made at {}.", label.origin);
        let lines: Vec<String> = self.objects.iter().map(line).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
