//! The topics filesize, realpath, readfile and readdir.

use crate::{abi::Probe, fixture::sample};
use std::{fs, path::PathBuf};

fixture!(page: PathBuf = sample("CALLCOST_SAMPLES", "page"));
fixture!(names: PathBuf = sample("CALLCOST_SAMPLES", "names"));

fn length<T>(items: Vec<T>) -> usize {
    items.len()
}

pub const PROBES: &[Probe] = &[
    probe!(
        "filesize/rust", "fs::metadata(path)?.len()",
        using: page::lend, |path| fs::metadata(path.as_path()).unwrap().len(),
        setup: page::setup
    ),
    probe!(
        "realpath/rust", "fs::canonicalize(path)",
        using: page::lend, |path| fs::canonicalize(path.as_path()).unwrap(),
        setup: page::setup
    ),
    probe!(
        "readfile/rust", "fs::read(path)",
        using: page::lend, |path| fs::read(path.as_path()).unwrap(),
        answer: length, setup: page::setup
    ),
    probe!(
        "readdir/rust", "fs::read_dir(path).collect()",
        using: names::lend, |path| fs::read_dir(path.as_path()).unwrap().collect::<Vec<_>>(),
        answer: length, setup: names::setup
    ),
];
