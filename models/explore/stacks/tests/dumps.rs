//! The dumps of Python and the JVM, as their releases print them.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::fs;
use std::path::Path;

use curfew_stacks::{Frame, Runtime};

const PYTHON: &str = r#"half a lineFatal Python error: Aborted

Thread 0x00007f01 (most recent call first):
  File "/app/other.py", line 1 in idle

Current thread 0x00007f02 [worker] (most recent call first):
  Garbage-collecting
  File "<frozen os>", line 2 in fdopen
  File "/usr/lib/python3.14/json/__init__.py", line 3 in dump
  File "/app/.venv/lib/python3.14/site-packages/flask/app.py", line 4 in run
  File "/shared/store.py", line ??? in put
  File "/app/caf\xe9.py", line 6 in \u4fdd\U00020000
  File "/usr/local/bin/gunicorn", line 7 in <module>

Current thread's C stack trace (most recent call first):
  Binary file "/lib/x86_64-linux-gnu/libc.so.6", at read+0xd [0x7f03]
"#;

const JVM: &str = r#"Full thread dump OpenJDK 64-Bit Server VM:

"old" #1 prio=5 os_prio=0 tid=0x00007f01 nid=0x10 runnable [0x00007f02]
   java.lang.Thread.State: RUNNABLE
	at java.io.FileOutputStream.writeBytes(Native Method)
	- locked <0x00000007> (a java.io.BufferedOutputStream)
	at org.postgresql.core.PGStream.flush(PGStream.java:724)
	at com.sun.proxy.$Proxy7.save(Unknown Source)
	at shop.Store$$SpringCGLIB$$0.save(<generated>)
	at shop.Store$Batch.save(Store.java:12)

"a " nid=16" #2 [10] prio=5 os_prio=0 cpu=1.00ms elapsed=0.10s tid=0x00007f03 nid=10 runnable  [0x00007f04]
	at sun.nio.ch.Net.poll(java.base@21.0.1/Native Method)
	at org.apache.mine.Main.run(mine@1.0/Main.kt:3)

"ForkJoinPool-1-worker-1" #3 [11] daemon prio=5 os_prio=0 cpu=1.00ms elapsed=0.10s tid=0x00007f05  [0x00007f06]
   Carrying virtual thread #20
	at shop.Scheduler.run(Scheduler.java:1)
   Mounted virtual thread #20
	at shop.Orders.take(Orders.java:8)
"#;

fn frame(function: &str, file: impl AsRef<Path>, line: Option<usize>) -> Option<Frame> {
    Some(Frame { function: function.into(), file: Some(file.as_ref().into()), line })
}

#[test]
fn python_prefers_the_current_folder() {
    let from = |dump: &str, here: &str| Runtime::Python.own_frame_in(dump, 1, here.as_ref());
    assert_eq!(from(PYTHON, "/app"), frame("保𠀀", "/app/café.py", Some(6)));
    assert_eq!(from(PYTHON, "/elsewhere"), frame("put", "/shared/store.py", None));
    let libraries = PYTHON.replace("/shared", "/node_modules").replace("/app/caf", "<");
    assert_eq!(from(&libraries, "/app"), None);
}

#[test]
fn a_java_thread_is_found_by_any_form_of_its_id() {
    let here = tempfile::tempdir().unwrap();
    let of = |thread| Runtime::Jvm.own_frame_in(JVM, thread, here.path());
    assert_eq!(of(16), frame("shop.Store$Batch.save", "Store.java", Some(12)));
    assert_eq!(of(11), frame("shop.Orders.take", "Orders.java", Some(8)));
    assert_eq!((of(10), of(99)), (None, None));
}

#[test]
fn a_java_source_is_found_by_its_package() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path().canonicalize().unwrap();
    fs::create_dir_all(here.join("src/shop")).unwrap();
    fs::write(here.join("Store.java"), "package other;").unwrap();
    fs::write(here.join("src/shop/Store.java"), "// A store.\r\npackage shop;\r\n").unwrap();
    fs::write(here.join("src/Main.kt"), "package org.apache.mine\n").unwrap();
    let file = |thread| Runtime::Jvm.own_frame_in(JVM, thread, &here).unwrap().file.unwrap();
    assert_eq!([16, 10].map(file), [here.join("src/shop/Store.java"), here.join("src/Main.kt")]);
}

#[test]
fn a_dump_may_be_cut_anywhere() {
    let here = tempfile::tempdir().unwrap();
    for (runtime, dump) in [(Runtime::Python, PYTHON), (Runtime::Jvm, JVM)] {
        for (start, end) in (0..dump.len()).map(|at| dump.split_at(at)) {
            runtime.own_frame_in(start, 16, here.path());
            runtime.own_frame_in(&format!("{start}é\n{end}"), 16, here.path());
        }
    }
}

#[test]
fn a_monitor_is_held_by_the_thread_that_has_locked_it_and_does_not_wait_on_it() {
    let dump = r#"
"owner of a long name" #1 prio=5 tid=0x01 nid=0x1 waiting for monitor entry
	- waiting to lock <0x08> (a java.lang.Class for shop.Shop$Journal)
	- locked <0x07> (a shop.Shop$Store)

"hook" #2 prio=5 tid=0x02 nid=0x2 waiting for monitor entry
	- waiting to re-lock in wait() <0x07> (a shop.Shop$Store)
	- locked <0x07> (a shop.Shop$Store)
	- locked <0x08> (a java.lang.Class for shop.Shop$Journal)

"patient" #3 prio=5 tid=0x03 nid=0x3 in Object.wait()
	- waiting on <0x07> (a shop.Shop$Store)
	- locked <0x07> (a shop.Shop$Store)
"#;
    let wait = |thread| Runtime::Jvm.monitor_wait_in(dump, thread).map(|it| (it.object, it.owner));
    assert_eq!(
        [1, 2, 3].map(wait),
        [Some(("Journal.class".into(), 2)), Some(("Store".into(), 1)), None]
    );
    assert_eq!(Runtime::Jvm.thread_name_in(dump, 1), Some("owner of a long name"));
}
