//! Which atomic operations become points. Each test has objects of its own, as their table lasts.

use super::fixture::Execution;
use crate::shim::sharing::{Access, last_taker, matters, note};
use crate::shim::threads;

fn step(thread: usize, object: usize, site: u64, access: Access) {
    threads::current().number.set(thread);
    note(object, site, access, access == Access::Write);
}

#[test]
fn steps_matter_once_two_threads_touch_their_object_and_one_writes() {
    let _execution = Execution::start();
    step(0, 0x1000, 1, Access::Write);
    step(0, 0x2000, 2, Access::Read);
    step(1, 0x2000, 3, Access::Read);
    assert_eq!([1, 2, 3].map(matters), [false; 3]);
    step(1, 0x1000, 4, Access::Read);
    assert_eq!([1, 2, 3, 4].map(matters), [true, false, false, true]);
    assert_eq!([0x1000, 0x2000].map(last_taker), [Some(0), None]);
}

#[test]
fn a_shared_count_matters_only_once_it_is_read() {
    let _execution = Execution::start();
    step(0, 0x3000, 1, Access::Count);
    step(1, 0x3000, 2, Access::Count);
    assert_eq!([1, 2].map(matters), [false; 2]);
    step(1, 0x3000, 3, Access::Read);
    assert_eq!([1, 2, 3].map(matters), [true; 3]);
}

#[test]
fn a_site_that_there_is_no_room_for_matters() {
    let _execution = Execution::start();
    (1..100).for_each(|site| step(0, 0x4000, site, Access::Read));
    assert_eq!([1, 99].map(matters), [false, true]);
}
