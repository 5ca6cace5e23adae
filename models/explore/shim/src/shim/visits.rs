//! Counts the visits of each site. Asking the runner costs a hundred times as much as a step, so an
//! execution that looks far ahead asks at the first few visits, and then each time that they double.

use core::cell::Cell;

use super::global::Global;

const SITES: usize = 1 << 16;
const PROBES: usize = 16;
const FIRST_FEW: u64 = 4;

/// Each site with its visits. An entry with no visit is free.
static TABLE: Global<[Cell<(u64, u64)>; SITES]> = Global([const { Cell::new((0, 0)) }; SITES]);

/// Counts a visit, and says whether to ask at it. A site that there is no room for always asks.
pub fn is_notable(site: u64) -> bool {
    let mut probes = (0..PROBES).map(|probe| &TABLE[(site as usize % SITES + probe) % SITES]);
    let Some(entry) = probes.find(|entry| entry.get().0 == site || entry.get().1 == 0) else {
        return true;
    };
    let visits = entry.get().1 + 1;
    entry.set((site, visits));
    visits <= FIRST_FEW || visits.is_power_of_two()
}

#[cfg(test)]
#[test]
fn a_new_site_is_notable_though_an_old_one_has_its_place_in_the_table() {
    for site in [7, 7 + SITES as u64] {
        let notable: Vec<_> = (1..=40).filter(|_| is_notable(site)).collect();
        assert_eq!(notable, [1, 2, 3, 4, 8, 16, 32]);
    }
}
