//! Every kind of fault that the harness names, with its rule and what to try.

use serde::{Deserialize, Serialize};

/// The seven rules of the model.
pub const RULES: [&str; 7] = [
    "a function returns a status",
    "inputs are not written",
    "all data comes in as parameters",
    "on success every output value is set",
    "no output value is shared, or read before it is set",
    "the output is deterministic",
    "each output value is independent",
];

macro_rules! faults {
    ($($name:ident, $rule:expr, $title:literal, $advice:literal;)+) => {
        /// A kind of fault in a student's work.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Fault {
            $(#[doc = $title] $name,)+
        }

        impl Fault {
            /// All kinds.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// The number of the rule that it breaks, if it breaks one.
            pub fn rule(self) -> Option<usize> {
                match self { $(Self::$name => $rule,)+ }
            }

            /// What happened, in a few words.
            pub fn title(self) -> &'static str {
                match self { $(Self::$name => $title,)+ }
            }

            /// What to try.
            pub fn advice(self) -> &'static str {
                match self { $(Self::$name => $advice,)+ }
            }
        }
    };
}

faults! {
    BuildFailed, None, "does not compile",
        "Mend the first error and try again. Only the lab's editable files are built, with no crate but `thalweg_function`.";
    UnusableLibrary, None, "the library cannot be used",
        "Check that each function has a name of its own.";
    MissingFunction, None, "function not found",
        "Check its name, and that `#[function]`, `#[graph]` or `#[kernel]` stands above it.";
    WrongSignature, None, "wrong signature",
        "Give the parameters the lab's types, in the lab's order.";
    NotWritten, None, "not written yet",
        "Replace the `todo!` with your code.";
    Panic, Some(1), "panic",
        "Mend the cause. To refuse invalid input, return an error with `ensure!`.";
    Abort, Some(1), "abort",
        "To refuse invalid input, return an error with `ensure!`.";
    Exit, Some(1), "ends the process",
        "Return `Ok(())` or an error. The process has other tiles to run.";
    Crash, Some(1), "crash",
        "Look at the pointers in your unsafe code, or use the views, which check each index.";
    StackOverflow, Some(1), "stack overflow",
        "Look for recursion with no end. Take large arrays from `Scratch`, not from the stack.";
    Hang, Some(1), "does not finish",
        "Look for a loop whose condition never changes, and try it on this case's sizes.";
    EndlessOutput, Some(1), "endless printing",
        "Look for a loop with no end, or move the printing out of the innermost loop.";
    OutOfMemory, Some(1), "endless allocation",
        "Look for a loop that grows a `Vec` or takes scratch space, or for a size that went below zero.";
    AcceptsInvalid, Some(1), "accepts invalid input",
        "Check the input with `ensure!`. The chapter's contract says what is invalid.";
    RefusesValid, None, "refuses valid input",
        "Compare your `ensure!` and `#[shape]` with the chapter's contract.";
    Threads, None, "starts a thread or process",
        "Cut the output with `#[tile]`. The framework runs the tiles in parallel.";
    WritesInput, Some(2), "writes to an input",
        "Copy the values to scratch space, and change the copy.";
    KeepsState, Some(3), "keeps state between calls",
        "Remove the `static` or `thread_local!`. Pass the value in, or compute it from the index.";
    Race, Some(3), "race between tiles",
        "Tiles run at the same time, so they cannot share a `static`. Use `Scratch` or a local variable.";
    UnsetScratch, Some(3), "reads scratch space before setting it",
        "Scratch space holds an earlier tile's leavings. Set each value before you read it.";
    UnsetOutput, Some(4), "leaves output unset",
        "Check each loop's bounds against `tile()`, or a kernel's `#[launch]`, and that every branch writes its cell.";
    ReadsBeforeSet, Some(5), "reads output before setting it",
        "An output does not start at zero. Set each cell before you add to it, or sum in a local variable.";
    WritesOutsideTile, Some(5), "writes outside its tile",
        "Loop over `tile()`, whose indices are those of the whole array. The last tile may be short.";
    Nondeterministic, Some(6), "not deterministic",
        "Look for the clock, unseeded random numbers, addresses, or the order of a `HashMap`.";
    DependsOnGrid, Some(7), "depends on how the output is cut",
        "A cell's value may follow from its index, but not from where its tile begins or ends. If some cells must stay together, declare a `#[grain]`.";
    ReadsOutsideFootprint, Some(7), "reads outside its footprint",
        "Widen `#[footprint]`, or mend the index. Indices count from the corner of the whole array.";
    ReadsOutsideTile, Some(7), "reads another tile's output",
        "Compute each cell from the inputs alone, or split the job into two calls of a graph.";
    ReadsOutsideArray, None, "reads past the edge of an array",
        "Check the loop's bounds, and what happens at the first and last index.";
    NotFinite, None, "NaN or infinity",
        "Look for 0/0, the root of a negative number, or an overflow.";
    WrongAnswer, None, "wrong answer",
        "Work this case by hand, then print your function's values or step through it.";
    Rounding, None, "too much rounding error",
        "The logic looks right. Look for lost precision: a long running total, or an approximation.";
    WrongShape, None, "output of the wrong shape",
        "Compare your `#[shape]`, and the array that a graph returns, with the chapter's contract.";
    Gap, None, "the grid has a gap",
        "A list of bounds begins with 0 and ends with the extent of the axis.";
    Overlap, None, "the grid's tiles overlap",
        "A list of bounds never falls.";
    TooLarge, None, "too many tiles or calls",
        "Give each tile thousands of cells, and check that each loop of a graph comes to an end.";
    Cycle, None, "the graph has a cycle",
        "A graph that calls itself needs a smallest case, and must come nearer to it each time.";
    InvalidGrid, None, "invalid grid",
        "A tile is a whole number of grains, and all outputs have equally many tiles.";
    InvalidFootprint, None, "invalid footprint",
        "Merge neighbouring boxes into larger ones.";
    InvalidGraph, None, "invalid graph",
        "Print the shapes of the arrays on this line.";
    InvalidPlacement, None, "invalid placement",
        "`#[place]` gives a number below `nodes`. Try it with one node, and with more nodes than tiles.";
    KernelBuildFailed, None, "the OpenCL C does not compile",
        "Mend the first error and try again. The language is OpenCL C 1.2.";
    InvalidKernel, None, "the kernel does not fit its declaration",
        "Name each of the kernel's parameters for an array, a scalar or an axis of its `#[kernel]`, and give it that type.";
    InvalidLaunch, None, "the device refuses the launch",
        "Work-groups of 256 work-items or fewer, with 32 kB of local memory or less, run on nearly every device.";
    HiddenWork, None, "the plan is right only with your own functions",
        "On the cluster, each function must do just what the chapter's contract says, on cases of every size.";
    Insane, None, "the sanity check fails",
        "Either the state has gone wrong before this point, or the check raises a false alarm. Look at the cell or verdict that is named.";
    DeviceRefuses, None, "the device cannot run it",
        "Use smaller arrays or fewer tiles, or another device. Only a function whose name ends in `_gpu` may call a kernel.";
    RunsOnCpu, None, "the GPU version runs on the CPU",
        "In a GPU step, every call of the graph must be of a `#[kernel]`.";
    StrayRead, None, "a kernel reads outside an array",
        "The work-items are rounded up to whole work-groups. Compare each index with the array's extent before you use it.";
    StrayWrite, Some(5), "a kernel writes outside an array",
        "The work-items are rounded up to whole work-groups. Compare each index with the array's extent before you use it.";
    KernelRace, Some(5), "race between work-items",
        "Put a `barrier` between filling local memory and reading it, and another before filling it again. Give each cell of an output to one work-item.";
    DivergentBarrier, None, "a barrier that only some work-items reach",
        "Let no work-item `return` before a barrier. Guard its loads and stores instead.";
    Tampering, None, "interferes with the harness",
        "A function may only compute. It may not use files, signals or timers.";
}

impl Fault {
    /// Its name in JSON and in files, such as `wrong-answer`.
    pub fn name(self) -> String {
        serde_json::to_string(&self).expect("it is a plain name").replace('"', "")
    }

    /// Its title, with its rule if it has one.
    pub fn headline(self) -> String {
        match self.rule() {
            Some(rule) => format!("{} (rule {rule}: {})", self.title(), RULES[rule - 1]),
            None => self.title().into(),
        }
    }

    /// Whether it shows on every input alike.
    pub(crate) fn needs_no_case(self) -> bool {
        use Fault::*;
        matches!(
            self,
            NotWritten
                | MissingFunction
                | WrongSignature
                | KernelBuildFailed
                | InvalidKernel
                | RunsOnCpu
        )
    }

    /// Whether each sight of it costs a whole time or memory limit.
    pub(crate) fn is_costly(self) -> bool {
        matches!(self, Self::Hang | Self::EndlessOutput | Self::OutOfMemory)
    }
}
