//! Imports three records, under a lock file that keeps a second import out.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, process};

use signal_hook::consts::SIGTERM;
use signal_hook::flag;

const LOCK: &str = "import.lock";

fn main() -> io::Result<()> {
    let fixed = env::args().next_back().is_some_and(|last| last == "fixed");
    let stopping = Arc::new(AtomicBool::new(false));
    if fixed {
        flag::register(SIGTERM, Arc::clone(&stopping))?;
        lock()?;
    } else {
        lock()?;
        flag::register(SIGTERM, Arc::clone(&stopping))?;
    }
    let imported = import(&stopping);
    fs::remove_file(LOCK)?;
    imported
}

fn lock() -> io::Result<()> {
    writeln!(File::create_new(LOCK)?, "{}", process::id())
}

fn import(stopping: &AtomicBool) -> io::Result<()> {
    let mut store = File::options().create(true).append(true).open("store")?;
    for id in (1..=3).take_while(|_| !stopping.load(Ordering::Relaxed)) {
        writeln!(store, "{id}")?;
        println!("ack {id}");
    }
    Ok(())
}
