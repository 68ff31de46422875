use std::{ffi::c_void, mem::size_of, os::raw::c_char, path::Path, ptr::null};

#[repr(C)]
struct Probe {
    id: *const c_char,
    call: *const c_char,
    run: extern "C" fn(*mut c_void, u64) -> u64,
    setup: Option<extern "C" fn(*mut *mut c_void) -> *const c_char>,
    answer: Option<extern "C" fn(*mut c_void, *mut c_char, usize)>,
    each: Option<extern "C" fn()>,
}

#[repr(C)]
pub struct Table {
    abi_version: u32,
    probe_size: u32,
    count: usize,
    probes: *const Probe,
    toolchain: *const c_char,
}

extern "C" fn root_exists(_state: *mut c_void, calls: u64) -> u64 {
    (0..calls).filter(|_| Path::new("/").exists()).count() as u64
}

const PROBES: &[Probe] = &[Probe {
    id: "root/rust\0".as_ptr().cast(),
    call: "Path::new(\"/\").exists()\0".as_ptr().cast(),
    run: root_exists,
    setup: None,
    answer: None,
    each: None,
}];

const TABLE: &Table = &Table {
    abi_version: 1,
    probe_size: size_of::<Probe>() as u32,
    count: PROBES.len(),
    probes: PROBES.as_ptr(),
    toolchain: null(),
};

#[no_mangle]
pub extern "C" fn callcost_probes() -> &'static Table {
    TABLE
}
