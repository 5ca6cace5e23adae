//! Partial-order reduction, by persistent sets (Godefroid, 1996).
//!
//! Steps on different slots commute. Take a set of threads such that no thread outside it will ever
//! use the slot of the next step of one inside it. Whatever the others do first, they could as well
//! do afterwards, so only the threads of the set need be tried now.

use super::knowledge::Slots;

/// A thread with a step to take, or an end.
pub(super) struct Contender {
    /// The slot of its next step, or none if that step is never taken.
    pub next: Slots,
    pub future: Slots,
    pub can_step: bool,
    /// It may go round in a circle, and so could keep the others out for ever.
    pub may_recur: bool,
}

/// Which of the contenders to try, as few as can be found.
pub(super) fn smallest_set(contenders: &[Contender]) -> Vec<bool> {
    let steppers = |set: &[bool]| {
        contenders
            .iter()
            .zip(set)
            .filter(|(contender, is_in)| contender.can_step && **is_in)
            .count()
    };
    let mut best = vec![true; contenders.len()];
    let mut fewest = steppers(&best);
    for (first, contender) in contenders.iter().enumerate() {
        if fewest <= 1 {
            break;
        }
        if !contender.can_step || contender.may_recur {
            continue;
        }
        let set = closure(contenders, first);
        let may_recur = (contenders.iter().zip(&set))
            .any(|(contender, is_in)| *is_in && contender.can_step && contender.may_recur);
        if !may_recur && steppers(&set) < fewest {
            fewest = steppers(&set);
            best = set;
        }
    }
    best
}

/// The smallest persistent set with `first` in it.
fn closure(contenders: &[Contender], first: usize) -> Vec<bool> {
    let mut set = vec![false; contenders.len()];
    set[first] = true;
    let mut contested = contenders[first].next;
    let mut has_grown = true;
    while has_grown {
        has_grown = false;
        for (contender, is_in) in contenders.iter().zip(&mut set) {
            let uses =
                if planted!(OnlyNextStepsConflict) { contender.next } else { contender.future };
            if *is_in || uses & contested == 0 {
                continue;
            }
            *is_in = true;
            has_grown = true;
            // A blocked thread counts too: whoever could wake it has to be in the set.
            if contender.can_step || !planted!(BlockedThreadsNeedNobody) {
                contested |= contender.next;
            }
        }
    }
    set
}
