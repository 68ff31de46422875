//! The device files that probes use. Each thread opens its own, since `scale --threads` runs one
//! probe on many; a setup opens the measuring thread's before the first call is watched.

use std::{
    cell::RefCell,
    ffi::c_void,
    fs::File,
    io::{self, BufWriter},
    os::raw::c_char,
    ptr,
};

pub struct Devices {
    pub null: File,
    pub buffered_null: BufWriter<File>,
}

fn open() -> io::Result<Devices> {
    let null = || File::options().write(true).open("/dev/null");
    Ok(Devices {
        null: null()?,
        buffered_null: BufWriter::new(null()?),
    })
}

thread_local! {
    static DEVICES: RefCell<io::Result<Devices>> = RefCell::new(open());
    // Apart from the others, since some systems lack it.
    static ZERO: io::Result<File> = File::open("/dev/zero");
}

pub extern "C" fn setup(_: *mut *mut c_void) -> *const c_char {
    if DEVICES.with(|devices| devices.borrow().is_ok()) {
        ptr::null()
    } else {
        c_text!("/dev/null can't be opened")
    }
}

pub extern "C" fn setup_zero(_: *mut *mut c_void) -> *const c_char {
    if ZERO.with(Result::is_ok) {
        ptr::null()
    } else {
        c_text!("/dev/zero can't be opened")
    }
}

#[inline(always)]
pub fn lend<R>(batch: impl FnOnce(&mut Devices) -> R) -> R {
    DEVICES.with(|devices| batch(devices.borrow_mut().as_mut().expect("can't open /dev/null")))
}

#[inline(always)]
pub fn lend_zero<R>(batch: impl FnOnce(&File) -> R) -> R {
    ZERO.with(|zero| batch(zero.as_ref().expect("can't open /dev/zero")))
}
