//! The harness as a user meets it.

mod assumptions;
mod channels;
mod child;
mod classic_bugs;
mod endings;
mod locks;
mod outside;
mod polling;
mod statics;
mod support;
mod swap;
mod threads;
mod tokens;
mod verdicts;
