//! What a generated library needs around its loops: common names, and the probe ABI.

use crate::callcost_failure::{fail, guard, note_places_of_panics, reply, Failure};
use std::cell::Cell;
use std::error::Error;
use std::ffi::c_void;
use std::fmt::Debug;
use std::future::{self, Future};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::os::raw::c_char;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Arc, Once};
use std::task::{Context, Poll, Wake, Waker};

/// Imported with `*`, so that whatever a setup imports or defines takes their place.
pub mod prelude {
    pub use super::{OfFuture as _, OfOther as _, OfUnit as _, ShowDebug as _, ShowNothing as _};
    pub use std::cell::{Cell, RefCell};
    pub use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
    pub use std::fs::{File, OpenOptions};
    pub use std::io::{BufRead as _, BufReader, BufWriter, Read as _, Seek as _, Write as _};
    pub use std::path::{Path, PathBuf};
    pub use std::rc::Rc;
    pub use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};
    pub use std::sync::{mpsc, Arc, Condvar, Mutex, Once, RwLock};
    pub use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
    pub use std::{env, fmt, fs, io, mem, process, ptr, thread};

    pub fn callcost_setup() {}
}

/// `std::hint::black_box` is newer than the oldest supported compiler.
#[inline(always)]
pub fn keep<T>(value: &T) {
    unsafe { std::arch::asm!("/* {0} */", in(reg) value, options(nostack, preserves_flags)) }
}

/// Lets a call consume what it captures, and return what it borrows.
#[inline(always)]
pub fn once<T, Call: FnOnce() -> T>(call: Call) -> Call {
    call
}

/// Also gives a call that uses `?` an error type to return.
#[inline(always)]
pub fn attempt<T, Call: FnOnce() -> Result<T, Box<dyn Error>>>(call: Call) -> Call {
    call
}

pub fn first_time(work: impl FnOnce()) {
    static ONCE: Once = Once::new();
    ONCE.call_once(work)
}

static mut LEAVE_MAIN: Option<extern "C" fn()> = None;

/// Starts Rust's runtime as a program does. Without that, threads get no stack for signals.
#[no_mangle]
pub unsafe extern "C" fn callcost_enter_main(leave: extern "C" fn()) {
    extern "C" {
        fn main(count: i32, arguments: *const *const c_char) -> i32;
    }
    if ptr::replace(ptr::addr_of_mut!(LEAVE_MAIN), Some(leave)).is_none() {
        main(0, [ptr::null()].as_ptr());
    }
}

#[no_mangle]
pub unsafe extern "C" fn callcost_leave_main() {
    LEAVE_MAIN.unwrap_unchecked()()
}

#[repr(C)]
pub struct Bracket {
    start: Option<extern "C" fn()>,
    stop: Option<extern "C" fn()>,
}

/// The worker fills it in before any call.
#[no_mangle]
#[allow(non_upper_case_globals)]
pub static mut callcost_bracket: Bracket = Bracket {
    start: None,
    stop: None,
};

#[inline(always)]
pub fn start<Call>(call: &mut Call) {
    unsafe {
        std::arch::asm!("/* {0} */", in(reg) call, options(nostack, preserves_flags));
        callcost_bracket.start.unwrap_unchecked()()
    }
}

#[inline(always)]
pub fn stop() {
    unsafe { callcost_bracket.stop.unwrap_unchecked()() }
}

/// A user's `return` or `break` lacks this value, so it can't end a loop early in silence.
pub struct Finished;
pub type Outcome<T = Finished> = Result<T, Failure>;
pub const FINISHED: Outcome = Ok(Finished);

/// How many calls to make, and where to show the last one's value.
pub type Order<'a> = (u64, Option<&'a mut String>);

/// Makes each loop a function of its own, aligned like any other, that knows no value of the setup.
#[inline(never)]
pub fn apart(order: Order, run: &mut impl FnMut(u64, Option<&mut String>) -> Outcome) -> Outcome {
    run(order.0, order.1)
}

/// A unit's loops, by number. They borrow its setup's variables.
type Loops<'a> = &'a mut (dyn FnMut(usize, Order) -> Outcome + 'a);

/// A setup's variables may borrow from each other, so they can't be moved out of its function. That
/// is therefore a future, which hands out its loops through this and then stays pending for good.
pub struct Offer(&'static Cell<*mut c_void>);

impl Offer {
    pub async fn stay<T>(self, mut loops: Loops<'_>) -> T {
        self.0.set(&mut loops as *mut Loops as *mut c_void);
        future::pending().await
    }
}

/// What a setup may return.
pub trait Ending {
    fn outcome(self) -> Outcome<()>;
}

impl Ending for () {
    fn outcome(self) -> Outcome<()> {
        Ok(())
    }
}

impl Ending for Outcome<()> {
    fn outcome(self) -> Outcome<()> {
        self
    }
}

struct NeverWoken;

impl Wake for NeverWoken {
    fn wake(self: Arc<Self>) {}
}

fn run_setup<Unit: Future<Output = impl Ending>>(unit: fn(Offer) -> Unit) -> *mut c_void {
    let loops = Box::leak(Box::new(Cell::new(ptr::null_mut())));
    let mut setup = ManuallyDrop::new(Box::pin(unit(Offer(loops))));
    let waker = Waker::from(Arc::new(NeverWoken));
    let mut context = Context::from_waker(&waker);
    guard(|| {
        if let Poll::Ready(ending) = setup.as_mut().poll(&mut context) {
            let what = "the setup returned before its end";
            let _ = ending.outcome().map_err(|failure| failure.report(what));
            fail(what)
        }
    });
    if loops.get().is_null() {
        fail("the setup awaits a future; pass it to your executor's block_on")
    }
    loops.get()
}

/// The calls of a unit share one run of its setup, but each further thread of `scale` gets its own.
pub fn set_up<Unit: Future<Output = impl Ending>>(
    unit: fn(Offer) -> Unit,
    number: usize,
    is_loaded: &AtomicBool,
) -> *mut c_void {
    static FIRST: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
    if is_loaded.swap(true, Ordering::Relaxed) {
        return run_setup(unit);
    }
    if FIRST.load(Ordering::Relaxed).is_null() {
        FIRST.store(run_setup(unit), Ordering::Relaxed);
    }
    let loops = FIRST.load(Ordering::Relaxed);
    run(loops, number, (0, Some(&mut String::new())));
    loops
}

/// `loops` is a result of `set_up`.
pub fn run(loops: *mut c_void, number: usize, order: Order) {
    let loops = unsafe { &mut *(loops as *mut Loops) };
    guard(|| {
        if let Err(failure) = loops(number, order) {
            failure.report("`before` returned without the call")
        }
    })
}

/// Method lookup takes `ShowDebug` where the value allows it, and `ShowNothing` otherwise.
pub struct Shown<'a, T>(pub &'a T);

pub trait ShowDebug {
    fn callcost_text(&self) -> String;
}

impl<T: Debug> ShowDebug for Shown<'_, T> {
    fn callcost_text(&self) -> String {
        format!("{:?}", self.0)
    }
}

pub trait ShowNothing {
    fn callcost_text(&self) -> String {
        String::new()
    }
}

impl<T> ShowNothing for &Shown<'_, T> {}

/// Method lookup tries these three in order. The first also takes a call that has no type, such as
/// `panic!()`, which would otherwise pass for a future.
pub struct Kind<T>(PhantomData<T>);

pub fn no_kind<T>() -> Kind<T> {
    Kind(PhantomData)
}

pub fn kind_of<T>(_: &T) -> Kind<T> {
    no_kind()
}

pub trait OfUnit {
    fn callcost_warn(&self) {}
}

impl OfUnit for &&Kind<()> {}

pub trait OfFuture {
    fn callcost_warn(&self) {
        let _ = reply(
            "warn\tunawaited\t\
            the call returns a future that is never awaited, so only making it is measured\t\
            pass it to your executor's block_on\n",
        );
    }
}

impl<T: Future> OfFuture for &Kind<T> {}

pub trait OfOther {
    fn callcost_warn(&self) {}
}

impl<T> OfOther for Kind<T> {}

/// A setup may give a parameter another type, so the value is read from how it is shown.
pub fn check_param(shown: &str, value: u32, cause: &str) {
    if shown.trim_matches('"').parse() != Ok(f64::from(value)) {
        fail(cause)
    }
}

macro_rules! callcost_check_param {
    ($name:ident, $value:expr, $cause:expr) => {
        let callcost_shown = (&callcost_support::Shown(&$name)).callcost_text();
        callcost_support::check_param(&callcost_shown, $value, $cause)
    };
}

/// Asked for an answer, a loop shows its last value.
macro_rules! callcost_show {
    ($value:ident, $answer:ident) => {{
        if let Some(&mut ref mut callcost_text) = $answer {
            *callcost_text = (&callcost_support::Shown(&$value)).callcost_text()
        }
        callcost_support::kind_of(&$value)
    }};
}

/// Asked for the answer of no call, it looks at the value's type. A path of its own leads there,
/// since a type in use after the loop would hold each value's borrows through the next call.
macro_rules! callcost_look {
    ($kind:ident, $answer:ident) => {{
        if $answer.is_some() {
            (&&&$kind).callcost_warn()
        }
        callcost_support::FINISHED
    }};
}

#[repr(C)]
pub struct Probe {
    pub id: *const u8,
    pub call: *const u8,
    pub run: extern "C" fn(*mut c_void, u64) -> u64,
    pub setup: extern "C" fn(*mut *mut c_void) -> *const c_char,
    pub answer: extern "C" fn(*mut c_void, *mut u8, usize),
    pub each: Option<extern "C" fn()>,
}

#[repr(C)]
pub struct Table {
    abi_version: u32,
    probe_size: u32,
    count: usize,
    probes: *const Probe,
    toolchain: *const c_char,
}

pub fn table(probes: Vec<Probe>) -> *const Table {
    note_places_of_panics();
    Box::leak(Box::new(Table {
        abi_version: 1,
        probe_size: std::mem::size_of::<Probe>() as u32,
        count: probes.len(),
        probes: probes.leak().as_ptr(),
        toolchain: std::ptr::null(),
    }))
}

pub fn answer(loops: *mut c_void, number: usize, start: *mut u8, size: usize) {
    let mut text = String::new();
    run(loops, number, (1, Some(&mut text)));
    let length = text.len().min(size - 1);
    // The worker passes a buffer of `size` bytes.
    unsafe {
        start.copy_from(text.as_ptr(), length);
        *start.add(length) = 0;
    }
}

macro_rules! callcost_export {
    ($(($id:expr, $run:expr, $answer:expr),)*) => {
        #[no_mangle]
        pub extern "C" fn callcost_probes() -> *const callcost_support::Table {
            use ::std::{ffi::c_void, os::raw::c_char, sync::atomic::AtomicBool};
            callcost_support::table(vec![$({
                extern "C" fn setup(callcost_state: *mut *mut c_void) -> *const c_char {
                    static IS_LOADED: AtomicBool = AtomicBool::new(false);
                    unsafe {
                        *callcost_state = callcost_support::set_up(callcost_unit, $run, &IS_LOADED)
                    };
                    ::std::ptr::null()
                }
                extern "C" fn run(callcost_state: *mut c_void, callcost_calls: u64) -> u64 {
                    callcost_support::run(callcost_state, $run, (callcost_calls, None));
                    0
                }
                extern "C" fn answer(
                    callcost_state: *mut c_void,
                    callcost_start: *mut u8,
                    callcost_size: usize,
                ) {
                    callcost_support::answer(callcost_state, $answer, callcost_start, callcost_size)
                }
                callcost_support::Probe {
                    id: $id.as_ptr(),
                    call: "\0".as_ptr(),
                    run,
                    setup,
                    answer,
                    each: None,
                }
            }),*])
        }
    };
}
