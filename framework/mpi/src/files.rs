//! `.npy` files on a file system that all ranks share. Each rank reads and writes only its boxes.

use std::fs;
use std::path::Path;

use thalweg::{Array, Context, Error, Result, Type};
use thalweg_npy::{BoxReader, BoxWriter};

use crate::Mpi;

impl Mpi {
    /// [Loads](Self::load) a file as an array with `rank` axes, as [`thalweg_npy::read`] would.
    pub fn load_npy(
        &self,
        context: &Context,
        path: &Path,
        element: Type,
        rank: usize,
    ) -> Result<Array> {
        let file = self.ranks.agree(BoxReader::open(path, element, rank).map_err(unusable))?;
        self.load(context, element, file.shape(), move |block| file.read(block).map_err(unusable))
    }

    /// Waits for an array, and saves it. The file appears whole or not at all.
    pub fn save_npy(&self, array: &Array, path: &Path) -> Result<()> {
        array.wait()?;
        let (element, shape) = (array.element(), array.shape());
        let unfinished = path.with_added_extension("unfinished");
        let on_first = |job: &dyn Fn() -> Result<()>| {
            self.ranks.agree(if self.ranks.own() == 0 { job() } else { Ok(()) })
        };
        let save = || {
            on_first(&|| BoxWriter::create(&unfinished, element, shape).map_err(unusable))?;
            let unshared =
                |error| Error::Usage(format!("{error}. All ranks must share its folder"));
            let file = BoxWriter::open(&unfinished, element, shape).map_err(unshared);
            let file = self.ranks.agree(file)?;
            self.visit(array, |block, bytes| file.write(block, bytes).map_err(unusable))?;
            self.ranks.agree(file.finish().map_err(unusable))?;
            let unnamed = |why| Error::Usage(format!("{}: {why}", path.display()));
            on_first(&|| fs::rename(&unfinished, path).map_err(unnamed))
        };
        let remove = || fs::remove_file(&unfinished).or(Ok(()));
        save().inspect_err(|_| _ = on_first(&remove))
    }
}

fn unusable(error: thalweg_npy::Error) -> Error {
    Error::Usage(error.to_string())
}
