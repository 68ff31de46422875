use crate::abi::Probe;
use crate::devices;
use std::{
    fs::{self, File, Metadata},
    io::{self, Read},
};

fn length(metadata: io::Result<Metadata>) -> io::Result<u64> {
    Ok(metadata?.len())
}

pub const PROBES: &[Probe] = &[
    probe!(
        "file/rust", "fs::metadata(\"/dev/null\")", fs::metadata("/dev/null"),
        answer: length, setup: devices::setup
    ),
    probe!(
        "file/rust/fstat", "file.metadata()",
        using: devices::lend, |open| open.null.metadata(),
        answer: length, setup: devices::setup
    ),
    probe!(
        "file/rust/open", "File::open(\"/dev/null\")", File::open("/dev/null").map(drop),
        setup: devices::setup
    ),
    probe!(
        "file/rust/read", "file.read(&mut [0])",
        using: devices::lend_zero, |zero| (&*zero).read(&mut [0]),
        setup: devices::setup_zero
    ),
];
