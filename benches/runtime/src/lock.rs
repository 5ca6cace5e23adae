//! An uncontended `curfew::Lock` against parking_lot's `Mutex`.

use std::hint::black_box;
use std::time::Instant;

const ROUNDS: usize = 501;
/// Few enough that most rounds fit between two interruptions by the kernel.
const TURNS: u32 = 20_000;

fn nanoseconds_each(two_turns: impl Fn()) -> f64 {
    let start = Instant::now();
    for _ in 0..TURNS / 2 {
        two_turns();
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(TURNS)
}

pub fn against_parking_lot() {
    let (lock, mutex) = (curfew::Lock::new("counter", 0_u64), parking_lot::Mutex::new(0_u64));
    let rounds = Vec::from_iter((0..ROUNDS).map(|_| {
        let peer = nanoseconds_each(|| (0..2).for_each(|_| *black_box(&mutex).lock() += 1));
        let one_place = nanoseconds_each(|| (0..2).for_each(|_| *black_box(&lock).lock() += 1));
        // The lock notes a new place each time.
        let two_places = nanoseconds_each(|| {
            *black_box(&lock).lock() += 1;
            *black_box(&lock).lock() += 1;
        });
        [peer, one_place, two_places]
    }));
    let [peer, one_place, two_places] = [0, 1, 2].map(|column| {
        let mut times = Vec::from_iter(rounds.iter().map(|round| round[column]));
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!(
        "| take and release | curfew | parking_lot | curfew / parking_lot |\n|---|---|---|---|"
    );
    for (what, ours) in [("at one place", one_place), ("at two places in turn", two_places)] {
        println!("| {what} | {ours:.1} ns | {peer:.1} ns | {:.2} |", ours / peer);
    }
}
