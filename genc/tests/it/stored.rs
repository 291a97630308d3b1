//! What users stored opens in every later release. Each folder of `tests/stored` holds one kernel in every format of a
//! release, and is never changed: a new version of a format gets a new folder.

use std::fs;
use std::path::Path;

use crate::folder::Folder;

#[test]
fn the_files_of_every_release_still_run() {
    let releases = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored")).unwrap();
    let releases: Vec<_> = releases.map(|entry| entry.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let folder = Folder::with(&[]);
        for file in fs::read_dir(&release).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
        }
        for (input, target) in [("kernel.gir", "skl"), ("ivb.zebin", "ivb"), ("tgl.zebin", "tgl")] {
            folder.ok(&format!("run {input} -t {target} --launch launch.json --out-dir out.{target}"));
            let expected = [12u32, 24, 36, 48].map(u32::to_le_bytes).concat();
            assert_eq!(folder.read(&format!("out.{target}/data")), expected, "{input} of {}", release.display());
        }
        for target in ["ivb", "tgl"] {
            folder.ok(&format!("asm {target}.asm -t {target} -o code.bin"));
            let stored = folder.ok(&format!("disasm {target}.zebin -t {target}"));
            let assembled = folder.ok(&format!("disasm code.bin -t {target}"));
            assert_eq!(stored.strip_prefix("// kernel stored\n"), Some(assembled.as_str()));
        }
    }
}
