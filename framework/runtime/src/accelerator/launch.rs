//! Running the one tile of a kernel's call.

use std::sync::Arc;

use super::{Launch, Mover, Operand};
use crate::call::{Call, Slot};
use crate::library::Plain;
use crate::pool::Pool;
use crate::{Error, Result, abi};

impl Call {
    /// Brings the inputs to the accelerator, and starts the kernel.
    pub fn launch(&self, pool: &Arc<Pool>) -> Result<()> {
        let (function, mover) = (&*self.function, self.mover());
        let entry = function.entries.launch.expect("a kernel has a `launch`");
        let mut shape = abi::Launch { items: [1; 3], group: [1; 3] };
        // SAFETY: the arguments fit the parameters, and `shape` is there to be written.
        let outcome =
            function.enter(&self.arguments, &mut Plain, |call| unsafe { entry(call, &mut shape) });
        outcome.map_err(Error::Function)?;

        let pieced = self.inputs().filter(|(_, array)| array.only_storage().is_none());
        let gathered = pieced.map(|(_, array)| mover.gather(array, pool));
        let gathered = gathered.collect::<Result<Vec<_>>>()?;
        let mut next_gathered = gathered.iter();
        let operands = self.slots.iter().map(|slot| {
            Ok(match slot {
                Slot::Values(values) => Operand::Values(values.bytes()),
                Slot::Output(storage, _) => {
                    Operand::Array(storage.resident(mover, pool)?, storage.shape)
                }
                Slot::Input(array) => match array.only_storage() {
                    Some(storage) => Operand::Array(storage.resident(mover, pool)?, array.shape),
                    None => {
                        Operand::Array(next_gathered.next().expect("it was gathered"), array.shape)
                    }
                },
            })
        });
        let operands = operands.collect::<Result<_>>()?;
        mover.accelerator.launch(&Launch { function, operands, shape })
    }

    fn mover(&self) -> &Mover {
        let home = self.slots.iter().find_map(|slot| match slot {
            Slot::Output(storage, _) => storage.home.as_deref(),
            _ => None,
        });
        home.expect("a kernel's outputs lie on an accelerator")
    }
}
