//! How a generated library tells the runner what went wrong, and where.

use std::cell::RefCell;
use std::error::Error;
use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::unix::io::FromRawFd;
use std::panic::{self, AssertUnwindSafe, Location};

const REPLIES: i32 = 4;
const MOST_CHARACTERS: usize = 2000;

pub fn reply(line: &str) -> io::Result<()> {
    ManuallyDrop::new(unsafe { File::from_raw_fd(REPLIES) }).write_all(line.as_bytes())
}

/// The probe ABI has no way to return an error, so this answers in the worker's place, and ends it.
pub fn fail(message: &str) -> ! {
    let text: String = message.chars().take(MOST_CHARACTERS).collect();
    let field = text
        .replace('\\', "\\\\")
        .replace('\t', "\\t")
        .replace('\n', "\\n")
        .replace('\0', " ");
    if reply(&format!("error\t{}\n", field)).is_err() {
        eprintln!("{}", text);
    }
    std::process::exit(101)
}

/// The runner turns a line of the generated file into the user's own.
fn fail_at(file: &str, line: u32, message: &str) -> ! {
    match file.rsplit('/').next() {
        Some(name) if name.starts_with("callcost_unit") => {
            fail(&format!("{}:{}: {}", name, line, message))
        }
        _ if line == 0 => fail(message),
        _ => fail(&format!("{} (at {}:{})", message, file, line)),
    }
}

/// An error that has left a setup or a `before`, with the place of its `?`.
pub struct Failure(Box<dyn Error>, &'static Location<'static>);

impl<E: Into<Box<dyn Error>>> From<E> for Failure {
    #[track_caller]
    fn from(error: E) -> Failure {
        Failure(error.into(), Location::caller())
    }
}

impl Failure {
    pub fn report(self, what: &str) -> ! {
        fail_at(
            self.1.file(),
            self.1.line(),
            &format!("{}: {}", what, self.0),
        )
    }
}

thread_local!(static LAST_PANIC: RefCell<(String, u32)> = RefCell::default());

/// A call may catch its own panics, so nothing is said until one reaches `guard`.
pub fn note_places_of_panics() {
    panic::set_hook(Box::new(|info| {
        if let Some(place) = info.location() {
            let _ = LAST_PANIC.try_with(|last| {
                let (file, line) = &mut *last.borrow_mut();
                file.replace_range(.., place.file());
                *line = place.line();
            });
        }
    }))
}

/// A panic can't cross into the worker.
#[inline(always)]
pub fn guard(work: impl FnOnce()) {
    if let Err(cause) = panic::catch_unwind(AssertUnwindSafe(work)) {
        let owned = cause.downcast_ref::<String>().map(String::as_str);
        let message = owned.or_else(|| cause.downcast_ref::<&str>().copied());
        let (file, line) = LAST_PANIC.with(RefCell::take);
        fail_at(
            &file,
            line,
            &format!("panic: {}", message.unwrap_or("(no message)")),
        )
    }
}
