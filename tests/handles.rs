//! What the library's handles say of themselves, and when they let go of what they hold.

use std::sync::mpsc;
use std::time::Duration;

use curfew::{Lock, Options, Runtime, Signal};

#[test]
fn a_thread_and_its_group_say_how_they_were_made() {
    let rt = Runtime::new();
    let outer = rt.group("outer", None);
    let inner = rt.group("inner", Some(&outer));
    let made = rt.thread("made").daemon(true).group(&inner).build(|| {});
    let group = made.group().unwrap();
    assert_eq!((made.name(), made.is_daemon()), ("made", true));
    assert_eq!((group.name(), group.parent().unwrap().name()), ("inner", "outer"));

    let plain = rt.thread("plain").build(|| {});
    assert!(!plain.is_daemon() && plain.group().is_none());
}

#[test]
fn debug_output_names_the_thing() {
    let rt = Runtime::new();
    assert_eq!(format!("{rt:?}"), "Runtime { .. }");
    assert_eq!(format!("{:?}", rt.thread("t").build(|| {})), "Thread(\"t\")");
    assert!(format!("{:?}", rt.add_hook("h", |_| {}).unwrap()).starts_with("Hook"));
    assert!(format!("{:?}", Options::new().signals([Signal::INT])).contains("[Signal(2)]"));
}

#[test]
fn a_handler_is_told_the_message_of_either_kind_of_text() {
    let panics: [(fn(), _); 3] = [
        (|| panic!("literal"), Some("literal")),
        (|| std::panic::panic_any(String::from("owned")), Some("owned")),
        (|| std::panic::panic_any(7), None),
    ];
    for (body, expected) in panics {
        let (thread, (sender, told)) = (Runtime::new().thread("t").build(body), mpsc::channel());
        thread.set_handler(move |panic| _ = sender.send(panic.message().map(String::from)));
        thread.start().unwrap();
        assert_eq!(told.recv().unwrap().as_deref(), expected);
    }
}

#[test]
fn taking_an_interrupt_consumes_it() {
    let (rt, (sender, taken)) = (Runtime::new(), mpsc::channel());
    let inner = rt.clone();
    let take_twice = move || _ = sender.send([inner.take_interrupt(), inner.take_interrupt()]);
    let thread = rt.thread("t").build(take_twice);
    thread.interrupt();
    thread.start().unwrap();
    assert_eq!(taken.recv().unwrap(), [true, false]);
}

#[test]
fn a_replaced_handler_that_panics_when_dropped_does_not_unwind_the_caller() {
    struct Bomb(mpsc::Sender<()>);
    impl Drop for Bomb {
        fn drop(&mut self) {
            self.0.send(()).unwrap();
            panic!("boom");
        }
    }
    let (rt, (sender, dropped)) = (Runtime::new(), mpsc::channel());
    let bomb = Bomb(sender);
    rt.set_default_handler(move |_| _ = &bomb);
    rt.set_default_handler(|_| {});
    dropped.try_recv().unwrap();
}

#[test]
fn a_wait_for_a_value_does_not_look_again_until_it_may_have_changed() {
    let lock = Lock::new("count", 0);
    for _ in 0..2 {
        let mut looks = 0;
        let never = |_: &i32| {
            looks += 1;
            false
        };
        assert!(lock.lock_when_timeout(Duration::from_millis(10), never).is_none());
        assert_eq!(looks, 1);
        *lock.lock() += 1;
    }
}
