//! What a probe's call works on, such as a connection or a partner thread. Each thread makes its own
//! on first use, since `scale --threads` runs one probe on many, and keeps it until it ends.

use std::{cell::RefCell, ffi::CString, io, os::raw::c_char, path::PathBuf, ptr};

/// Defines a module with `setup` and `lend` for `probe!`. `$open` gives an `io::Result<$kind>`.
macro_rules! fixture {
    ($name:ident: $kind:ty = $open:expr) => {
        mod $name {
            #[allow(unused_imports)]
            use super::*;
            use std::{cell::RefCell, ffi::c_void, io, os::raw::c_char};

            thread_local!(static OWN: RefCell<io::Result<$kind>> = RefCell::new($open));

            pub extern "C" fn setup(_: *mut *mut c_void) -> *const c_char {
                OWN.with(|own| crate::fixture::reason(own.borrow().as_ref().err()))
            }

            #[inline(always)]
            pub fn lend<R>(batch: impl FnOnce(&mut $kind) -> R) -> R {
                OWN.with(|own| batch(own.borrow_mut().as_mut().unwrap()))
            }
        }
    };
}

/// What a setup returns. The text lasts until the next call.
pub fn reason(problem: Option<&io::Error>) -> *const c_char {
    thread_local!(static TEXT: RefCell<CString> = RefCell::default());
    problem.map_or(ptr::null(), |problem| {
        TEXT.with(|text| {
            text.replace(CString::new(problem.to_string()).unwrap_or_default());
            text.borrow().as_ptr()
        })
    })
}

/// A file in the folder that a variable of c/samples.h names.
pub fn sample(variable: &str, name: &str) -> io::Result<PathBuf> {
    std::env::var_os(variable)
        .map(|folder| PathBuf::from(folder).join(name))
        .filter(|path| path.exists())
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, format!("there is no {name}")))
}
