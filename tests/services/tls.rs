//! OpenSSL, which tears itself down in an exit handler.

use std::{process, thread};

use nix::sys::signal::Signal::SIGTERM;
use openssl::hash::{MessageDigest, hash};
use openssl::ssl::{SslContext, SslMethod};

use crate::harness::{idle, program, ready};

tests![a_hook_can_use_openssl_at_every_end];

fn use_openssl() -> usize {
    SslContext::builder(SslMethod::tls()).unwrap();
    hash(MessageDigest::sha256(), b"text").unwrap().len()
}

fn a_hook_can_use_openssl_at_every_end() {
    let program = program(|how| {
        let rt = curfew::install().unwrap();
        if how == "process, elsewhere" {
            use_openssl();
        }
        rt.add_hook("sign", |_| println!("{}", use_openssl())).unwrap();
        use_openssl();
        ready();
        match how {
            "return" => {}
            "signal, return" => _ = rt.wait_for_shutdown(),
            "process" => process::exit(3),
            "process, elsewhere" => thread::spawn(|| process::exit(3)).join().unwrap(),
            _ => idle(),
        }
    });
    program.start("return").end().is(0, "32\n");
    program.start("process").end().is(3, "32\n");
    program.start("process, elsewhere").end().is(3, "32\n");
    program.start("signal").end_by(SIGTERM).is(143, "32\n");
    program.start("signal, return").end_by(SIGTERM).is(143, "32\n");
}
