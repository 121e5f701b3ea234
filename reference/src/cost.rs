//! What a call costs.

/// The arithmetic of a call. Its least memory traffic is the size of its arrays.
#[derive(Clone, Copy, Debug)]
pub enum Cost {
    /// This many floating-point operations.
    Flops(usize),
    /// This many items of other work, such as `keys`.
    Items(usize, &'static str),
}

impl Cost {
    /// The operations, or the items.
    pub fn amount(self) -> usize {
        let (Self::Flops(amount) | Self::Items(amount, _)) = self;
        amount
    }

    /// What a billion of them in a second is called.
    pub fn unit(self) -> String {
        match self {
            Self::Flops(_) => "GFLOP/s".into(),
            Self::Items(_, name) => format!("G {name}/s"),
        }
    }
}
