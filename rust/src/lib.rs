//! The built-in Rust probes: a module for each topic or kind of topics, behind the probe ABI's one function.

#[macro_use]
mod abi;
#[macro_use]
mod probe;
#[macro_use]
mod fixture;
mod devices;

mod alloc;
mod children;
mod clock;
mod cpus;
mod cwd;
mod empty;
mod file;
mod getenv;
mod network;
mod pid;
mod ppid;
mod print;
mod putc;
mod reading;
mod threads;
mod tid;
mod walltime;
mod write;

use abi::{Probe, Table};

const TOPICS: &[&[Probe]] = &[
    empty::PROBES,
    pid::PROBES,
    ppid::PROBES,
    tid::PROBES,
    clock::PROBES,
    walltime::PROBES,
    cwd::PROBES,
    cpus::PROBES,
    getenv::PROBES,
    write::PROBES,
    putc::PROBES,
    print::PROBES,
    file::PROBES,
    reading::PROBES,
    threads::PROBES,
    network::PROBES,
    alloc::PROBES,
    children::PROBES,
];

const COUNT: usize = {
    let (mut count, mut topic) = (0, 0);
    while topic < TOPICS.len() {
        count += TOPICS[topic].len();
        topic += 1;
    }
    count
};

// Joined by the compiler, so that loading the library allocates nothing.
static PROBES: [Probe; COUNT] = {
    let mut all = [TOPICS[0][0]; COUNT];
    let (mut filled, mut topic) = (0, 0);
    while topic < TOPICS.len() {
        let mut row = 0;
        while row < TOPICS[topic].len() {
            all[filled + row] = TOPICS[topic][row];
            row += 1;
        }
        filled += row;
        topic += 1;
    }
    all
};

static TABLE: Table = Table {
    abi_version: abi::VERSION,
    probe_size: std::mem::size_of::<Probe>() as u32,
    count: COUNT,
    probes: PROBES.as_ptr(),
    toolchain: c_text!(env!("TOOLCHAIN")),
};

#[no_mangle]
pub extern "C" fn callcost_probes() -> &'static Table {
    &TABLE
}
