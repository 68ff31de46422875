//! What `startup/rust` starts.

fn main() {}
