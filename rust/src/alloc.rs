use crate::abi::Probe;

fn length(block: Vec<u8>) -> usize {
    block.len()
}

pub const PROBES: &[Probe] =
    &[probe!("alloc/rust", "vec![1u8; 1 << 20]", vec![1u8; 1 << 20], answer: length)];
