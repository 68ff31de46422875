//! The topics spawn and startup.

use crate::{abi::Probe, fixture::sample};
use std::{
    io,
    path::PathBuf,
    process::{Command, ExitStatus},
};

/// A unikernel starts no program.
fn tried(program: PathBuf) -> io::Result<PathBuf> {
    let (kind, cause) = match Command::new(&program).status() {
        Ok(status) if status.success() => return Ok(program),
        // Under qemu-user, only the child's status tells of a failed exec.
        Ok(status) => (io::ErrorKind::Other, status.to_string()),
        Err(cause) => (cause.kind(), cause.to_string()),
    };
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    Err(io::Error::new(kind, format!("running `{name}`: {cause}")))
}

fn code(status: ExitStatus) -> u32 {
    u32::from(!status.success())
}

fixture!(truth: PathBuf = tried("true".into()));
fixture!(empty: PathBuf = sample("CALLCOST_PROGRAMS", "callcost-empty-rust").and_then(tried));

pub const PROBES: &[Probe] = &[
    probe!(
        "spawn/rust", "Command::new(\"true\").status()",
        using: truth::lend, |program| Command::new(program.as_path()).status().unwrap(),
        answer: code, setup: truth::setup
    ),
    probe!(
        "startup/rust", "fn main() {}",
        using: empty::lend, |program| Command::new(program.as_path()).status().unwrap(),
        answer: code, setup: empty::setup
    ),
];
