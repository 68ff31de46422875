use crate::abi::Probe;
use crate::devices;

// Standard output is flushed at each line feed, even when it is not a terminal.
pub const PROBES: &[Probe] = &[
    probe!("print/rust", "println!(\"x\")", println!("x"), setup: devices::setup),
    probe!("print/rust/no-newline", "print!(\"x\")", print!("x"), setup: devices::setup),
];
