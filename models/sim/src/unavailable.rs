//! All that compiles with std's imports, and that stable Rust does not let this crate offer.

/// Makes two tests of each piece of code: that it compiles with std, and that it does not with us.
macro_rules! unavailable {
    ($($name:ident: $code:literal,)*) => {$(
        #[doc = concat!("```no_run\nuse std::{sync::*, thread, time};\n", $code, "\n```")]
        #[doc = concat!("```compile_fail\nuse curfew_sim::{sync::*, thread, time};\n", $code, "\n```")]
        mod $name {}
    )*};
}

// `CoerceUnsized` and `Receiver` are unstable.
unavailable! {
    coercing_an_arc: "let _: Arc<dyn Fn()> = Arc::new(|| ());",
    coercing_a_weak: "let _: Weak<[u8]> = Weak::<[u8; 1]>::new();",
    an_arc_as_self: "struct Pool; impl Pool { fn start(self: Arc<Self>) {} }",
}

// std's own signatures name std's own types, whose functions cannot be replaced.
unavailable! {
    wakers: "fn waker<W: std::task::Wake + Send + Sync + 'static>(it: Arc<W>) -> std::task::Waker { it.into() }",
    std_instants: "let _: std::time::Instant = time::Instant::now();",
    std_dates: "let _: time::SystemTime = std::fs::metadata(\".\").unwrap().modified().unwrap();",
    std_thread_locals: "std::thread_local!(static N: u8 = 0); let _: &thread::LocalKey<u8> = &N;",
}

// An atomic holds a handle to the engine, which no constant can call.
unavailable! {
    the_layout_of_an_atomic: "const _: () = assert!(size_of::<atomic::AtomicU32>() == 4);",
    opening_an_atomic_in_a_constant: "const _: u8 = atomic::AtomicU8::new(1).into_inner();",
}
