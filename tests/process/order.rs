//! Stages, slots, files and finalizers.

use std::os::unix::fs::symlink;
use std::path::{self, Path};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier};
use std::{env, fs};

use curfew::SlotError;
use walkdir::WalkDir;

use crate::harness::{add_reporter, program};

tests![
    stages_run_in_order_and_each_at_once,
    many_hooks_each_run_once,
    hooks_can_wait_for_each_other_among_many_short_ones,
    slots_surround_the_hooks_and_finalizers_come_last,
    files_outlast_the_hooks,
    a_tree_goes_whole_and_no_link_is_followed,
    an_exit_in_a_slot_carries_on_under_process_exit,
];

fn stages_run_in_order_and_each_at_once() {
    let program = program(|_| {
        for stage in [i32::MAX, 0, i32::MIN, 1] {
            // It opens only if all the hooks of the stage run at the same time.
            let barrier = Arc::new(Barrier::new(50));
            for _ in 0..50 {
                let barrier = Arc::clone(&barrier);
                let meet = move |_| {
                    barrier.wait();
                    println!("{stage}");
                };
                curfew::runtime().add_hook_in_stage(stage, "meet", meet).unwrap();
            }
        }
    });
    let stages = [i32::MIN, 0, 1, i32::MAX].map(|stage| format!("{stage}\n").repeat(50));
    program.run("").is(0, &stages.concat());
}

fn many_hooks_each_run_once() {
    static SUM: AtomicUsize = AtomicUsize::new(0);
    let program = program(|_| {
        let rt = curfew::runtime();
        let add = |n| drop(rt.add_hook("add", move |_| _ = SUM.fetch_add(n, Relaxed)).unwrap());
        std::thread::scope(|scope| {
            scope.spawn(|| (1..=50_000).for_each(add));
            (50_001..=100_000).for_each(add);
        });
        rt.add_hook_in_stage(1, "sum", |_| println!("{}", SUM.load(Relaxed))).unwrap();
    });
    program.run("").is(0, "5000050000\n");
}

fn hooks_can_wait_for_each_other_among_many_short_ones() {
    let program = program(|_| {
        let (rt, barrier) = (curfew::runtime(), Arc::new(Barrier::new(10)));
        for _ in 0..10 {
            (0..2000).for_each(|_| drop(rt.add_hook("short", |_| {}).unwrap()));
            let barrier = Arc::clone(&barrier);
            rt.add_hook("meet", move |_| _ = barrier.wait()).unwrap();
        }
        rt.add_hook_in_stage(1, "last", |_| println!("all met")).unwrap();
    });
    program.run("").is(0, "all met\n");
}

fn slots_surround_the_hooks_and_finalizers_come_last() {
    let program = program(|status| {
        let rt = curfew::runtime();
        rt.add_finalizer(|| println!("older"));
        rt.add_finalizer(|| println!("newer, in {:?}", rt.phase()));
        rt.set_finalizers_on_exit(true).unwrap();
        for slot in [9, 0] {
            rt.set_slot(slot, move || println!("slot {slot}")).unwrap();
        }
        assert_eq!(rt.set_slot(1, || {}), Err(SlotError::Taken));
        assert_eq!(rt.set_slot(10, || {}), Err(SlotError::NoSuchSlot));
        rt.add_hook("hook", |_| rt.set_slot_late(3, || println!("slot 3")).unwrap()).unwrap();
        rt.exit(status.parse().unwrap())
    });
    program.run("0").is(0, "slot 0\nslot 3\nslot 9\nnewer, in Finalizers\nolder\n");
    program.run("1").is(1, "slot 0\nslot 3\nslot 9\n");
}

fn files_outlast_the_hooks() {
    let program = program(|parent| {
        let (rt, folder) = (curfew::runtime(), Path::new(parent).join("folder"));
        let file = folder.join("file");
        fs::create_dir(&folder).unwrap();
        fs::write(&file, "still here").unwrap();
        for path in [&folder, &folder.join("missing"), &file] {
            rt.delete_on_exit(path).unwrap();
        }
        rt.add_hook("read", |_| print!("{}", fs::read_to_string(file).unwrap())).unwrap();
    });
    let parent = tempfile::tempdir().unwrap();
    program.run(parent.path().to_str().unwrap()).is(0, "still here");
    assert_eq!(fs::read_dir(&parent).unwrap().count(), 0);
}

fn a_tree_goes_whole_and_no_link_is_followed() {
    let program = program(|parent| {
        let rt = curfew::runtime();
        env::set_current_dir(parent).unwrap();
        for folder in ["tree/deep", "kept/tree", "not empty/deep"] {
            fs::create_dir_all(folder).unwrap();
        }
        symlink("../kept", "tree/link").unwrap();
        symlink("kept", "link").unwrap();
        fs::write("file", "").unwrap();
        rt.delete_on_exit(Path::new(parent).join("not empty")).unwrap();
        rt.delete_on_exit(path::absolute("tree").unwrap()).unwrap();
        for path in ["tree", "link/", "file", "missing", ""] {
            rt.delete_tree_on_exit(path).unwrap();
        }
        env::set_current_dir("kept").unwrap();
    });
    let parent = tempfile::tempdir().unwrap();
    program.run(parent.path().to_str().unwrap()).is(0, "");
    let left = WalkDir::new(&parent).min_depth(1).sort_by_file_name().into_iter();
    let left = Vec::from_iter(left.map(|entry| entry.unwrap().into_path()));
    let expected = ["kept", "kept/tree", "not empty", "not empty/deep"];
    assert_eq!(left, expected.map(|path| parent.path().join(path)));
}

fn an_exit_in_a_slot_carries_on_under_process_exit() {
    let program = program(|_| {
        add_reporter("hook");
        curfew::runtime().set_slot(0, || curfew::runtime().exit(6)).unwrap();
    });
    program.run("").is(6, "hook: process exit\n");
}
