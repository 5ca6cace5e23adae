//! What the walk asks of the next execution.

use super::knowledge::{NodeId, TransitionId};

pub(super) struct Plan {
    /// The transitions that lead to where the errand begins.
    pub path: Vec<TransitionId>,
    pub errand: Errand,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Errand {
    /// Take this node's step, beginning with these picks, and then any other that is unknown.
    Learn(NodeId, Vec<u8>),
    /// Let this node end the process. With none, the process hangs there.
    End(Option<NodeId>),
    /// Run this node's thread alone, to see what kind of loop it is in.
    Try(NodeId),
    /// Really repeat the round that was just folded into this node, and see that nothing comes of it.
    Pump(NodeId),
    /// Go on fairly, until the process ends or is clearly in a livelock.
    Finish,
    /// Stop there. The path has gone round a fair cycle many times.
    Stop,
    /// Go on at random, and see that all is as it was learnt.
    Audit,
}
