//! The kinds of fault, and the protections.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// A kind of fault. A *hard* one stops something, and a *soft* one silently changes a bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    /// A worker is killed in a tile, and leaves its cells spoiled.
    Worker,
    /// A node is lost, with all the cells that it holds.
    Node,
    /// A message is lost.
    Message,
    /// A message is late.
    Late,
    /// For a while, no message passes between two parts of the cluster.
    Partition,
    /// A tile takes many times as long as it should.
    Straggler,
    /// An accelerator is lost, with all of its memory.
    Device,
    /// A bit flips in a tile that is being computed.
    Output,
    /// A bit flips in an array after it was written.
    Stored,
    /// A bit flips in a message, or on the way to or from an accelerator.
    Transfer,
    /// A bit flips in a checkpoint.
    Checkpoint,
}

/// A way to meet a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// A tile whose worker is gone is run again.
    Retry,
    /// When arrays are lost, the run goes back to its last checkpoint, on the nodes that remain.
    Rollback,
    /// A message for which no receipt comes is sent again.
    Resend,
    /// A tile waits for its messages, however late they are.
    Wait,
    /// A tile that is overdue is also started elsewhere.
    Backup,
    /// A suspect device takes its self-test again, and is retired if it fails.
    SelfTest,
    /// Each tile is computed twice, and a third time if those differ.
    Vote,
    /// Each tile gets a checksum when it is published, which is verified whenever it is used.
    Checksum,
    /// Each transfer and checkpoint is checked where it arrives, and made again if it is damaged.
    Verify,
}

impl Fault {
    /// Every kind.
    pub const ALL: [Self; 11] = {
        use Fault::*;
        [
            Worker, Node, Message, Late, Partition, Straggler, Device, Output, Stored, Transfer,
            Checkpoint,
        ]
    };

    /// The kinds that apply to this machine's cores.
    pub const ON_CPU: &[Self] = &[Self::Worker, Self::Output, Self::Stored, Self::Checkpoint];

    /// The kinds that apply to an accelerator.
    pub const ON_ACCELERATOR: &[Self] =
        &[Self::Device, Self::Output, Self::Stored, Self::Transfer, Self::Checkpoint];

    /// The kinds that apply to a simulated cluster.
    pub const ON_CLUSTER: &[Self] = {
        use Fault::*;
        &[Worker, Node, Message, Late, Partition, Straggler, Output, Stored, Transfer, Checkpoint]
    };

    /// The protections that injecting it turns on. The first is the one that catches it.
    pub fn protections(self) -> &'static [Protection] {
        use Protection::*;
        match self {
            Self::Worker => &[Retry],
            Self::Node => &[Rollback],
            Self::Message | Self::Partition => &[Resend],
            Self::Late => &[Wait],
            Self::Straggler => &[Backup],
            Self::Device => &[Rollback, SelfTest],
            Self::Output => &[Vote],
            Self::Stored => &[Checksum, Rollback],
            Self::Transfer | Self::Checkpoint => &[Verify],
        }
    }
}

/// Its name in lower case, by which it is also parsed.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Fault {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|fault| fault.to_string() == name).ok_or_else(|| {
            let known = Self::ALL.map(|fault| fault.to_string()).join(", ");
            Error::Usage(format!("there is no fault `{name}`, only {known}"))
        })
    }
}

/// What it does, in a few words.
impl fmt::Display for Protection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Retry => "running the tile again",
            Self::Rollback => "rolling back",
            Self::Resend => "sending it again",
            Self::Wait => "waiting for it",
            Self::Backup => "a backup copy of the tile",
            Self::SelfTest => "the device's self-test",
            Self::Vote => "a vote of two in three",
            Self::Checksum => "the tile's checksum",
            Self::Verify => "checking it on arrival",
        })
    }
}
