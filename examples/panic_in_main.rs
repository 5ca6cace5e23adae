//! A panic ends only its own thread. The worker finishes, the hook runs, and the status is 1.

fn main() {
    curfew::run(|rt| {
        _ = rt.add_hook("report", |cause| println!("stopping: {cause}"));
        let main = rt.current().expect("`run` makes main one of the runtime's threads");
        let work = move || {
            main.join().expect("nobody interrupts the worker");
            println!("main is gone, and the worker finishes its job");
        };
        rt.spawn("worker", work).unwrap();
        panic!("main gives up");
    })
}
