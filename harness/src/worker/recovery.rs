//! The worker's side of faults and checkpoints.

use std::sync::Arc;

use thalweg::device::Cpu;
use thalweg::faults::{Faults, memory_test};
use thalweg::recovery::{Recovery, Witness};
use thalweg::{Argument, Array, Context, Function, Options};

use crate::recovery::{Account, Orders};

/// Makes one call, under orders if there are any.
pub(super) struct Caller {
    name: String,
    cpu: Arc<Cpu>,
    ordered: Option<(Orders, Recovery)>,
}

impl Caller {
    pub fn new(function: &Function, orders: Option<Orders>, cpu: Arc<Cpu>) -> Self {
        let ordered = orders.map(|orders| (orders.clone(), orders.recovery(function)));
        Self { name: function.name().into(), cpu, ordered }
    }

    pub fn is_plain(&self) -> bool {
        self.ordered.is_none()
    }

    pub fn faults(&self) -> Option<Arc<Faults>> {
        self.ordered.as_ref()?.1.faults.clone()
    }

    /// The same options, with their accelerator exposed to the faults.
    pub fn expose(&self, mut options: Options) -> Options {
        if let Some(faults) = self.faults() {
            options.accelerator =
                options.accelerator.map(|gpu| faults.expose(vec![gpu], memory_test));
        }
        options
    }

    pub fn set_witness(&mut self, witness: Arc<dyn Witness>) {
        if let Some((_, recovery)) = &mut self.ordered {
            recovery.witness = Some(witness);
        }
    }

    pub fn call(
        &mut self,
        context: &Context,
        arguments: Vec<Argument>,
    ) -> thalweg::Result<Vec<Array>> {
        let Some((_, recovery)) = &mut self.ordered else {
            return context.call_dynamic(&self.name, arguments);
        };
        // Archives share their work among the current pool, and a worker may start no other.
        self.cpu.pool().install(|| context.call_recovering(&self.name, arguments, recovery))
    }

    pub fn account(&self) -> Account {
        self.ordered.as_ref().map(|(orders, done)| Account::new(orders, done)).unwrap_or_default()
    }
}
