//! Code that is written for std compiles and does the same when its imports are swapped.
//! `src/unavailable.rs` lists what cannot.
#![allow(unsafe_code)]

use std::os::unix::thread::JoinHandleExt;
use std::sync::atomic::Ordering::SeqCst;

use curfew_sim::sync::Arc;
use curfew_sim::sync::atomic::{AtomicPtr, AtomicU32};
use curfew_sim::{Model, Runtime, record, thread};

use crate::support::{assert_inconclusive, ends, engines};

/// Makes a test of each body, which runs with std's imports and then in a model.
macro_rules! with_both_imports {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        #[allow(deprecated, unused_imports, reason = "each uses a part of all that std has")]
        fn $name() {
            use std::sync::atomic::Ordering::SeqCst;
            {
                use std::{hint, process, sync, sync::*, thread, time};
                $body
            }
            {
                use curfew_sim::{hint, process, sync, sync::*, thread, time};
                Model::pct(3, 1).check(|_| $body);
            }
        }
    )*};
}

with_both_imports! {
    fn processes_and_hints() {
        use process::{Child, ChildStderr, ChildStdin, ChildStdout, CommandArgs, CommandEnvs};
        let mut command = process::Command::new("echo");
        let process::Output { status, stdout, .. } =
            command.arg("hello").stdin(process::Stdio::null()).output().unwrap();
        assert!(process::ExitStatus::success(&status) && stdout == b"hello\n");
        assert_eq!(process::Termination::report(()), process::ExitCode::SUCCESS);

        use hint::{cold_path, unreachable_unchecked};
        // SAFETY: it is true.
        unsafe { hint::assert_unchecked(process::id() > 0) };
        assert_eq!(hint::select_unpredictable(hint::black_box(true), 1, 2), 1);
    }

    fn dates() {
        const SECOND: time::Duration = time::Duration::from_secs(1);
        let mut date = time::SystemTime::now();
        assert!(date.duration_since(time::UNIX_EPOCH).unwrap() > SECOND * 1_000_000_000);
        let before = date;
        date += SECOND * 2;
        date -= SECOND;
        assert_eq!((date - SECOND, Some(date)), (before, before.checked_add(SECOND)));
        let error: time::SystemTimeError = before.duration_since(date).unwrap_err();
        assert_eq!((error.duration(), date.checked_sub(SECOND)), (SECOND, Some(before)));
        let _: time::TryFromFloatSecsError = time::Duration::try_from_secs_f32(-1.0).unwrap_err();
    }

    fn conversions_to_an_arc() {
        use std::{any::Any, borrow::Cow, ffi::{CStr, OsStr}, path::{Path, PathBuf}, pin::Pin};
        assert_eq!(&*Arc::<Path>::from(PathBuf::from("a")), Path::new("a"));
        assert_eq!(&*Arc::<OsStr>::from(Cow::Borrowed(OsStr::new("a"))), "a");
        assert_eq!(&*Arc::<CStr>::from(c"a"), c"a");
        assert!(Arc::<str>::default().is_empty() && Arc::<CStr>::default().is_empty());
        assert_eq!((*Arc::pin(1), *Pin::<Arc<u8>>::default()), (1, 0));

        let bytes = Arc::<[u8]>::from(Arc::<str>::from("ab"));
        assert!(Arc::<[u8; 1]>::try_from(Arc::<[u8]>::default()).is_err());
        assert_eq!(*Arc::<[u8; 2]>::try_from(Arc::clone(&bytes)).unwrap(), *b"ab");
        let mut copy = Arc::clone(&bytes);
        Arc::make_mut(&mut copy)[0] = b'c';
        assert_eq!((&*bytes, &*copy), (&b"ab"[..], &b"cb"[..]));

        let any = Arc::<dyn Any + Send + Sync>::from(Box::new(1u8) as Box<dyn Any + Send + Sync>);
        assert_eq!(*any.downcast::<i8>().unwrap_err().downcast::<u8>().unwrap(), 1);
        let mut room = Arc::<u8>::new_uninit();
        Arc::get_mut(&mut room).unwrap().write(7);
        // SAFETY: the first was written, and zeroes are bytes.
        let filled = unsafe { (room.assume_init(), Arc::<[u8]>::new_zeroed_slice(1).assume_init()) };
        assert_eq!((*filled.0, &*filled.1), (7, &[0][..]));
    }

    fn an_arc_has_the_traits_of_its_value() {
        use std::io::{Read, Seek, Write};
        use std::os::fd::{AsFd, AsRawFd};
        fn descriptors(it: &(impl AsFd + AsRawFd)) -> (i32, i32) {
            (it.as_fd().as_raw_fd(), it.as_raw_fd())
        }
        let mut file = Arc::new(std::fs::File::options().read(true).write(true).open("/dev/null").unwrap());
        assert_eq!((file.write(b"a").unwrap(), file.read(&mut [0]).unwrap()), (1, 0));
        file.rewind().unwrap();
        assert_eq!(descriptors(&file), descriptors(&*file));
        assert_eq!(format!("{file:p}"), format!("{:p}", Arc::as_ptr(&file)));
        let error: Box<dyn std::error::Error> = Box::new(Arc::new(std::fmt::Error));
        assert_eq!(error.to_string(), std::fmt::Error.to_string());
    }

    fn pointers_are_covariant_and_may_outlive_what_they_borrow() {
        type Pointers<T> = (Arc<T>, Weak<T>);
        fn shorten<'a>(it: Pointers<&'static str>) -> Pointers<&'a str> {
            it
        }
        let mut pointers = shorten((Arc::new(""), Weak::new()));
        assert!(pointers.0.is_empty());
        let text = String::from("a");
        pointers.0 = Arc::new(&text);
        pointers.1 = Arc::downgrade(&pointers.0);
        assert_eq!(*pointers.1.upgrade().unwrap(), "a");
    }

    fn atomics() {
        static COUNT: atomic::AtomicUsize = atomic::ATOMIC_USIZE_INIT;
        use atomic::{ATOMIC_BOOL_INIT, ATOMIC_ISIZE_INIT};
        assert_eq!((COUNT.compare_and_swap(0, 2, SeqCst), COUNT.compare_and_swap(0, 3, SeqCst)), (0, 2));
        atomic::fence(SeqCst);
        atomic::spin_loop_hint();

        let pointer = atomic::AtomicPtr::<u32>::default();
        let before = [
            pointer.fetch_ptr_add(3, SeqCst),
            pointer.fetch_ptr_sub(1, SeqCst),
            pointer.fetch_byte_add(3, SeqCst),
            pointer.fetch_byte_sub(1, SeqCst),
            pointer.fetch_or(3, SeqCst),
            pointer.fetch_and(6, SeqCst),
            pointer.fetch_xor(3, SeqCst),
        ];
        assert_eq!(before.map(|pointer| pointer.addr()), [0, 12, 8, 11, 10, 11, 2]);
        assert_eq!(format!("{pointer:p}"), "0x1");
    }

    fn locks_and_cells() {
        static ONCE: Once = ONCE_INIT;
        static BARRIER: Barrier = Barrier::new(1);
        assert!(!ONCE.is_completed() && BARRIER.wait().is_leader());
        let mut lazy = LazyLock::new(|| 1);
        assert!(LazyLock::get(&lazy).is_none() && LazyLock::get_mut(&mut lazy).is_none());
        *lazy += 1;
        assert_eq!(LazyLock::get(&lazy), Some(&2));

        let lock: Box<Mutex<dyn std::fmt::Display>> = Box::new(Mutex::new(1));
        assert_eq!(lock.lock().unwrap().to_string(), "1");
        let (lock, changed) = (Mutex::new(()), Condvar::new());
        while changed.wait_timeout_ms(lock.lock().unwrap(), 0).unwrap().1 {}
    }

    fn threads() {
        let mut written = 0;
        // SAFETY: it is joined at once.
        unsafe { thread::Builder::new().spawn_unchecked(|| written = 1) }.unwrap().join().unwrap();
        assert_eq!(written, 1);
        thread::sleep_ms(0);
        thread::park_timeout_ms(0);
    }

    fn auto_traits() {
        use std::panic::{RefUnwindSafe, UnwindSafe};
        fn is_shared<T: Send + Sync + Unpin>() {}
        fn survives_panics<T: UnwindSafe + RefUnwindSafe>() {}
        type Locks = (Mutex<u8>, RwLock<u8>, Condvar, Once, OnceLock<u8>, LazyLock<u8>);
        type Handles = (Arc<u8>, Weak<u8>, mpsc::Sender<u8>, mpsc::SyncSender<u8>, thread::Thread);
        is_shared::<Barrier>();
        // On macOS, std's own lacks this.
        #[cfg(target_os = "linux")]
        survives_panics::<Barrier>();
        is_shared::<(Locks, Handles, thread::JoinHandle<u8>, Arc<std::marker::PhantomPinned>)>();
        survives_panics::<(Locks, Handles, mpsc::Receiver<u8>, atomic::AtomicPtr<u8>)>();
    }
}

#[test]
fn an_arc_is_still_counted_while_it_is_a_raw_pointer() {
    struct Last;
    impl Drop for Last {
        fn drop(&mut self) {
            record(thread::current().name().unwrap_or("worker"));
        }
    }
    ends(&["main: 0", "worker: 0"], |_| {
        let shared = Arc::new(Last);
        let weak = Arc::downgrade(&shared).into_raw();
        let pointer = Arc::into_raw(shared);
        // SAFETY: each of the two shares is given up once, and so is the weak one.
        unsafe {
            drop(curfew_sim::sync::Weak::from_raw(weak));
            Arc::increment_strong_count(pointer);
            let theirs = Arc::from_raw(pointer);
            let worker = thread::spawn(move || drop(theirs));
            Arc::decrement_strong_count(pointer);
            worker.join().unwrap();
        }
    });
}

#[test]
fn a_joiner_sees_what_an_unchecked_thread_wrote() {
    ends(&["0: 0", "1: 0"], |_| {
        let (shared, mut seen) = (AtomicU32::new(0), 0);
        // SAFETY: it is joined before either goes.
        let worker =
            unsafe { thread::Builder::new().spawn_unchecked(|| seen = shared.load(SeqCst)) };
        shared.store(1, SeqCst);
        worker.unwrap().join().unwrap();
        record(seen.to_string());
    });
}

#[test]
fn what_a_model_cannot_follow_is_refused_by_name() {
    let refused = |function: &str, main: fn(&Runtime)| {
        for model in engines() {
            assert_inconclusive(
                &model.explore(main),
                &format!("it calls {function} at {}", file!()),
            );
        }
    };
    refused("AtomicU32::as_ptr", |_| _ = AtomicU32::new(0).as_ptr());
    refused("AtomicPtr::as_ptr", |_| _ = AtomicPtr::<u8>::default().as_ptr());
    // SAFETY: the value is aligned, and nothing else uses it.
    refused("AtomicU32::from_ptr", |_| _ = unsafe { AtomicU32::from_ptr(&mut 0) });
    refused("JoinHandle::as_pthread_t", |_| _ = thread::spawn(|| ()).as_pthread_t());
    refused("JoinHandle::into_pthread_t", |_| _ = thread::spawn(|| ()).into_pthread_t());
}
