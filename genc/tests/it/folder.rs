//! Running the command among files of a test's own.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder to run commands in.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, bytes) in files {
            let path = folder.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        folder
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_genc"));
        command.current_dir(self.0.path()).args(line.split(' ')).env_remove("CLICOLOR_FORCE");
        command
    }

    /// The standard output of a command that succeeds.
    pub fn ok(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The standard error of a command that exits with `status`.
    pub fn fails(&self, status: i32, line: &str) -> String {
        let Output { status: found, stderr, .. } = self.command(line).output().unwrap();
        assert_eq!(found.code(), Some(status), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stderr).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }
}
