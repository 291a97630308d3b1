//! Saving the results of launches without destroying an input or another result.

use std::fs;
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Outcome};
use crate::files;

/// An argument's place in its launch, and a file that it is read from or saved to.
pub(super) type Place = (usize, PathBuf);

/// The files of a run.
pub(super) struct Files {
    /// The program and the launch file.
    inputs: Vec<PathBuf>,
    /// What the launches so far read and save.
    arguments: Vec<PathBuf>,
}

impl Files {
    pub fn new<'a>(inputs: impl Iterator<Item = &'a PathBuf>) -> Self {
        Self { inputs: inputs.cloned().collect(), arguments: Vec::new() }
    }

    pub fn note_sources(&mut self, sources: &[Place]) {
        self.arguments.extend(sources.iter().map(|(_, path)| path.clone()));
    }

    /// A buffer may replace the file that it came from, and no other file of its launch.
    pub fn check_saves(&mut self, sources: &[Place], saves: &[Place]) -> Result<(), String> {
        for (number, (index, path)) in saves.iter().enumerate() {
            // A file that is yet to be made is none of the others, which saves opening each of them.
            let exists = path.is_file();
            let is_same = |other: &Path| exists && files::is_same_file(other, path);
            if exists && !sources.iter().any(|(own, source)| own == index && is_same(source)) {
                files::refuse_overwrite(path, self.inputs.iter().chain(sources.iter().map(|(_, source)| source)))
                    .map_err(|failure| format!("argument {index}: {}", failure.into_message()))?;
            }
            if let Some((other, _)) = saves[..number].iter().find(|(_, other)| other == path || is_same(other)) {
                return Err(format!("arguments {other} and {index} would both be saved as {}", path.display()));
            }
        }
        self.note_sources(saves);
        Ok(())
    }

    pub fn check_statistics(&self, path: &Path) -> Outcome {
        files::refuse_overwrite(path, self.inputs.iter().chain(&self.arguments))
    }
}

/// Writes a file, and makes its folder.
pub(super) fn save(path: &Path, parts: &[&[u8]]) -> Result<(), String> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    }
    files::write_parts(path, parts).map_err(Failure::into_message)
}
