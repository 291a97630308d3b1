//! The cache on disk: a file for each entry, named by the hash of all that decides it.
//!
//! A file starts with a hash of its name and its content, so one that is damaged, half written or misplaced is a miss.
//! No failure here is an error, as the program can always be built anew.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::c;
use crate::settings::SETTINGS;

/// Past this size, the entries go that have not been used for longest.
const MAX_BYTES: u64 = 1 << 30;
/// One store in so many looks at the size.
const STORES_PER_TRIM: u8 = 64;

type Hash = [u8; 32];

/// The release, and a stamp of the library's file that tells builds of one release apart.
pub fn compiler_version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        let file = c::library_path().and_then(|path| fs::metadata(path).ok());
        let stamp = file.map(|file| (file.len(), file.modified().ok()));
        format!("{}+{}", env!("CARGO_PKG_VERSION"), &hex(&hash(&[format!("{stamp:?}").as_bytes()]))[..12])
    });
    &VERSION
}

fn hash(parts: &[&[u8]]) -> Hash {
    let add = |hasher: Sha256, part: &&[u8]| hasher.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
    parts.iter().fold(Sha256::new(), add).finalize().into()
}

fn hex(hash: &Hash) -> String {
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The place of one entry.
pub struct Entry {
    folder: &'static Path,
    key: Hash,
}

impl Entry {
    /// That of what `parts` and the compiler's version decide. `None` if the cache is off.
    pub fn of(parts: &[&[u8]]) -> Option<Self> {
        Some(Self {
            folder: SETTINGS.cache.as_deref()?,
            key: hash(&[&[compiler_version().as_bytes()], parts].concat()),
        })
    }

    fn path(&self) -> PathBuf {
        self.folder.join(hex(&self.key))
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(self.path()).ok()?;
        let (sum, content) = bytes.split_first_chunk::<{ size_of::<Hash>() }>()?;
        _ = File::open(self.path()).and_then(|file| file.set_modified(SystemTime::now()));
        (*sum == hash(&[&self.key, content])).then(|| content.to_vec())
    }

    pub fn store(&self, content: &[u8]) {
        if self.write(content).is_ok() && self.key[0].is_multiple_of(STORES_PER_TRIM) {
            _ = trim(self.folder, MAX_BYTES);
        }
    }

    fn write(&self, content: &[u8]) -> io::Result<()> {
        fs::create_dir_all(self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(self.folder)?;
        [&hash(&[&self.key, content])[..], content].iter().try_for_each(|part| file.write_all(part))?;
        file.persist(self.path())?;
        Ok(())
    }
}

/// Removes the oldest entries, until at most `most` bytes are left. The folder may hold the user's own files too.
fn trim(folder: &Path, most: u64) -> io::Result<()> {
    let is_entry = |name: &[u8]| name.len() == 2 * size_of::<Hash>() && name.iter().all(u8::is_ascii_hexdigit);
    let files = fs::read_dir(folder)?.flatten().filter(|file| is_entry(file.file_name().as_encoded_bytes()));
    let describe = |file: fs::DirEntry| file.metadata().and_then(|it| Ok((it.modified()?, it.len(), file.path()))).ok();
    let mut entries: Vec<_> = files.filter_map(describe).collect();
    entries.sort_unstable();
    let mut kept = 0;
    for (_, size, path) in entries.into_iter().rev() {
        kept += size;
        if kept > most {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn trimming_removes_the_oldest_entries_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["notes.txt".into(), hex(&[1; 32]), hex(&[2; 32]), hex(&[3; 32])];
        for (second, name) in (0..).zip(&names) {
            let mut file = File::create(folder.path().join(name)).unwrap();
            file.write_all(&[0; 100]).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        }
        trim(folder.path(), 250).unwrap();
        assert_eq!(names.map(|name| folder.path().join(name).exists()), [true, false, true, true]);
    }
}
