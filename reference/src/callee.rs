//! The functions that a graph may call on a cluster, and what their tiles cost.

use thalweg_cluster::Price;

use crate::Inputs;

/// One function of which a problem's graph is made, where that is marked in virtual time.
///
/// The lab fixes these, as a student's own function could claim any cost. The harness runs the
/// student's plan again with each call made to `reference`, and the answer must still be right.
pub struct Callee {
    /// The plain sequential version, as a function of one tile. It gives the name and the signature.
    pub reference: thalweg::abi::Function,
    /// Makes the function that says how many operations a tile takes, given the inputs of the whole
    /// problem. The call may have any arguments of the right types, and must cause no panic. The
    /// prices of its tiles add up to no less than `reference` spends on it.
    pub price: fn(&Inputs) -> Price,
}
