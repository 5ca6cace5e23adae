//! The models of system calls. Each public function that takes a `Call` is named after its call, and
//! its other parameters are that call's first few.

pub mod alarm;
pub mod clock;
pub mod close;
pub mod files;
pub mod futex;
pub mod io;
pub mod locks;
pub mod network;
pub mod open;
pub mod polling;
pub mod processes;
pub mod processors;
pub mod pthreads;
pub mod random;
pub mod signals;
pub mod splice;
pub mod timers;

// What the models are written in.
use linux_raw_sys::general::*;

use super::call::Call;
use super::errno::{Errno, Result};
use super::global::{Variable, variable};
use super::linux::{self, *};
use super::pointers::{ExitWord, FdSets, In, Out, OutArray, Path};
use super::sys;
use super::threads::{self, Attempt, CURRENT, StartRoutine, Thread, ThreadId, Wait};
use super::turns::{self, Woken};
