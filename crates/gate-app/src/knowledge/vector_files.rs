//! Where vectors are kept, and when they are deleted.
//!
//! A chain's file is named for the model and for the last redaction, so neither another model's
//! vectors nor those of erased words are read.

use std::{
    fs,
    io::{self, ErrorKind},
    path::PathBuf,
};

use gate_embed::{Installed, VectorFile};
use gate_files::{Draft, Mode};
use gate_log_core::ChainId;
use gate_schema::Result;
use uuid::Uuid;

use crate::{Engine, Explain, catch_up, data_dir::private_folder, errors::At};

impl Engine {
    pub(super) fn vector_folder(&self) -> PathBuf {
        catch_up::live_folder(self.log()).join("vectors")
    }

    /// Ask before reading the memories, so that a redaction in between leaves the name out of use.
    pub(super) fn vector_path(
        &self,
        model: &Installed,
        chain: ChainId,
        uuid: Uuid,
    ) -> Result<PathBuf> {
        let redaction = self.log().last_redaction(chain).explain()?;
        let noted = fs::read_to_string(self.generation_file()).unwrap_or_default();
        let generation = Uuid::parse_str(&noted).unwrap_or_default();
        Ok(self.vector_folder().join(format!("{uuid}.{}.{redaction}.{generation}", model.id())))
    }

    /// Gives up every vector, in every process, once a redaction has rebuilt the read models.
    ///
    /// Until then they held the erased words although the log told of the redaction. And after a
    /// restore, any file may have the vectors of memories that the log no longer has.
    pub(crate) fn forget_old_vectors(&self) -> Result<()> {
        private_folder(&catch_up::live_folder(self.log()))?;
        let (path, generation) = (self.generation_file(), self.world().new_id().to_string());
        Draft::of(&path, generation, Mode::PRIVATE).and_then(Draft::replace).at(&path)?;
        self.delete_unused_vectors()
    }

    /// Those of another model, and those from before a redaction.
    pub(super) fn delete_unused_vectors(&self) -> Result<()> {
        // They are listed first, so that a file which another process begins meanwhile stays.
        let mut unused = self.vector_files().at(&self.vector_folder())?;
        if let Ok(Some(model)) = Installed::in_folder(&self.data().model()) {
            for chain in self.log().chains().explain()? {
                let current = self.vector_path(&model, chain.id, chain.uuid)?;
                unused.retain(|path| *path != current);
            }
        }
        unused.iter().try_for_each(|path| VectorFile::new(path.clone(), 0).erase().at(path))
    }

    fn vector_files(&self) -> io::Result<Vec<PathBuf>> {
        match fs::read_dir(self.vector_folder()) {
            Ok(files) => files.map(|file| file.map(|it| it.path())).collect(),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(Vec::new())
            }
            Err(error) => Err(error),
        }
    }

    /// Holds an id that changes as each redaction ends.
    fn generation_file(&self) -> PathBuf {
        self.vector_folder().with_extension("generation")
    }
}
