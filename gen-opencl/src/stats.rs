//! The line of JSON that each launch appends to a file.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Once;

use serde::Serialize;

use crate::error::say;

#[derive(Serialize)]
pub struct Record<'a> {
    kernel: &'a str,
    simd: u32,
    spills: u32,
    /// A launch that faults counts none, and a real GPU tells none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<&'a str>,
}

impl<'a> Record<'a> {
    pub fn of(kernel: &'a gen_zebin::Kernel) -> Self {
        let gen_zebin::Kernel { name, simd, spills, .. } = kernel;
        Self { kernel: name, simd: *simd, spills: *spills, instructions: None, cycles: None, error: None }
    }

    pub fn append_to(&self, path: Option<&Path>) {
        static COMPLAINT: Once = Once::new();
        if let Some(path) = path
            && let Err(error) = self.write(path)
        {
            COMPLAINT.call_once(|| say(format_args!("{}: {error}", path.display())));
        }
    }

    /// In one write, so that several processes can share the file.
    fn write(&self, path: &Path) -> io::Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        OpenOptions::new().create(true).append(true).open(path)?.write_all(line.as_bytes())
    }
}
