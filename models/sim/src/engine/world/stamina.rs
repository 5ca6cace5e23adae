//! When a polling thread has had enough turns, for the searches that keep no states.

use crate::engine::step::Site;

/// How often a thread may pause at one place before it lets the others go first.
pub(crate) const FREE_PAUSES: u32 = 3;

#[derive(Default)]
pub(crate) struct Stamina {
    places: Vec<PauseSite>,
    /// Its latest pause was one too many, and it has taken no step since.
    pub is_tired: bool,
    /// How many steps the execution had taken at its latest pause, and where that was.
    pub last_pause: Option<(usize, Site)>,
}

struct PauseSite {
    site: Site,
    pauses: u32,
    tires_at: u32,
}

impl Stamina {
    pub fn pause(&mut self, site: Site, free_pauses: u32, steps: usize) {
        self.last_pause = Some((steps, site));
        let index = self.places.iter().position(|place| place.site == site).unwrap_or_else(|| {
            self.places.push(PauseSite { site, pauses: 0, tires_at: free_pauses + 1 });
            self.places.len() - 1
        });
        let place = &mut self.places[index];
        place.pauses += 1;
        if place.pauses >= place.tires_at {
            self.is_tired = true;
            // Ever longer turns are as fair, and spare a long execution most of its switches.
            place.tires_at = place.pauses + 1 + place.pauses / 8;
        }
    }

    pub fn pauses_at(&self, site: Site) -> u32 {
        self.places.iter().find(|place| place.site == site).map_or(0, |place| place.pauses)
    }
}
