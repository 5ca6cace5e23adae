//! Channels, under every engine.

use std::time::Duration;

use curfew_sim::sync::mpsc::{self, RecvTimeoutError, TrySendError};
use curfew_sim::{Model, Runtime, Signal, record, thread};

use crate::support::{assert_fails, ends, engines};

#[test]
fn a_send_races_a_hook_that_drops_the_receiver() {
    let main = |rt: &Runtime| {
        let (sender, receiver) = mpsc::channel();
        if rt.add_hook("close", move |_| drop(receiver)).is_ok() {
            sender.send(1).unwrap();
        }
    };
    for model in [Model::exhaustive(), Model::loom_bounded(2), Model::pct(300, 1)] {
        let phrases = ["SendError", "drops the receiver of channel 1"];
        let verdict = assert_fails(model.signal(Signal::TERM), main, &phrases[..1]);
        let steps = &verdict.report().unwrap().interleaving.as_ref().unwrap().steps;
        assert!(steps.iter().any(|step| step.action == phrases[1]), "{verdict}");
    }
}

#[test]
fn messages_keep_their_order_and_the_last_sender_disconnects() {
    ends(&["1 2 3: 0", "1 3 2: 0", "3 1 2: 0"], |_| {
        let (sender, receiver) = mpsc::channel();
        let theirs = sender.clone();
        thread::spawn(move || ["1", "2"].map(|message| theirs.send(message).unwrap()).len());
        sender.send("3").unwrap();
        drop(sender);
        record(Vec::from_iter(receiver).join(" "));
    });
}

#[test]
fn a_sender_that_is_kept_hangs_the_receiver() {
    for model in engines() {
        let main = |_: &Runtime| {
            let (_sender, receiver) = mpsc::channel::<u8>();
            thread::spawn(move || receiver.iter().count()).join().unwrap();
        };
        assert_fails(model, main, &["for a message on channel 1", "for the end of thread"]);
    }
}

#[test]
fn a_bounded_channel_blocks_when_it_is_full() {
    ends(&["Err(Full(..)) true: 0"], |_| {
        let (sender, receiver) = mpsc::sync_channel(1);
        sender.send(1).unwrap();
        record(format!("{:?}", sender.try_send(2)).replace("TrySendError::", "").replace("\"", ""));
        thread::spawn(move || drop(receiver));
        record(sender.send(3).is_err().to_string());
    });
}

#[test]
fn a_rendezvous_needs_both_sides() {
    ends(&["full: 0", "sent: 0"], |_| {
        let (sender, receiver) = mpsc::sync_channel(0);
        thread::spawn(move || receiver.recv().is_ok());
        record(if let Err(TrySendError::Full(_)) = sender.try_send(1) { "full" } else { "sent" });
    });
    ends(&["receives sent: 0"], |_| {
        let (sender, receiver) = mpsc::sync_channel(0);
        thread::spawn(move || {
            record("receives");
            receiver.recv().unwrap();
        });
        sender.send(()).unwrap();
        record("sent");
    });
}

#[test]
fn a_receive_may_time_out_however_long_its_limit() {
    ends(&["7: 0", "late: 0"], |_| {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || _ = sender.send(7));
        match receiver.recv_timeout(Duration::from_secs(3600)) {
            Ok(message) => record(message.to_string()),
            Err(RecvTimeoutError::Timeout) => record("late"),
            Err(RecvTimeoutError::Disconnected) => record("disconnected"),
        }
    });
}
