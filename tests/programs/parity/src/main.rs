//! Prints what it sees of the system calls of the topic that its argument names. It has to print the
//! same natively as under `curfew explore --signal none --stall 0s`.

#[macro_use]
mod support;

macro_rules! topics {
    ($($topic:ident)*) => {
        mod topics {
            $(pub mod $topic;)*
        }

        fn main() {
            match std::env::args().nth(1).as_deref() {
                $(Some(stringify!($topic)) => topics::$topic::run(),)*
                other => panic!("{other:?} is no topic"),
            }
        }
    };
}

topics! {
    alarms
    bulk_transfer
    children
    close_while_blocked
    descriptors
    faults_and_ticks
    fifos
    file_locks
    files
    many_threads
    restart_flag
    selects
    short_transfers
    signal_for_a_thread
    signals
    sigwait_in_main
    sockets
    splices
    threads
    time
    whole_vectors
}
