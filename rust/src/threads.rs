//! The topics thread, lock, handoff, yield and sleep.

use crate::abi::Probe;
use std::{
    io,
    sync::{
        mpsc::{channel, Receiver, Sender},
        Arc, Condvar, Mutex, RwLock,
    },
    thread,
    time::Duration,
};

/// A thread that sends back what it gets, until this is dropped.
pub struct Partner {
    there: Sender<()>,
    back: Receiver<()>,
}

fn start_partner() -> io::Result<Partner> {
    let ((there, requests), (replies, back)) = (channel(), channel());
    thread::Builder::new().spawn(move || requests.iter().try_for_each(|()| replies.send(())))?;
    Ok(Partner { there, back })
}

#[derive(PartialEq)]
enum Turn {
    Mine,
    Partners,
    Over,
}

struct Monitor(Mutex<Turn>, Condvar);

impl Monitor {
    fn give(&self, turn: Turn) {
        let mut current = self.0.lock().unwrap();
        *current = turn;
        drop(current);
        self.1.notify_one();
    }

    /// Returns whether the game goes on.
    fn wait_out(&self, others: Turn) -> bool {
        let waiting = self
            .1
            .wait_while(self.0.lock().unwrap(), |turn| *turn == others);
        *waiting.unwrap() != Turn::Over
    }
}

pub struct Game(Arc<Monitor>);

impl Game {
    fn start() -> io::Result<Game> {
        let monitor = Arc::new(Monitor(Mutex::new(Turn::Mine), Condvar::new()));
        let partners = Arc::clone(&monitor);
        thread::Builder::new().spawn(move || {
            while partners.wait_out(Turn::Mine) {
                partners.give(Turn::Mine);
            }
        })?;
        Ok(Game(monitor))
    }

    fn round_trip(&self) {
        self.0.give(Turn::Partners);
        self.0.wait_out(Turn::Partners);
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        self.0.give(Turn::Over);
    }
}

fixture!(partner: Partner = start_partner());
fixture!(game: Game = Game::start());
// The partner is only there, so that the process has threads.
fixture!(locks: (Mutex<()>, RwLock<()>, Partner) =
    start_partner().map(|idle| (Mutex::new(()), RwLock::new(()), idle)));

pub const PROBES: &[Probe] = &[
    probe!(
        "thread/rust/cdylib",
        "thread::spawn(|| {}).join()",
        thread::spawn(|| {}).join().unwrap()
    ),
    probe!(
        "lock/rust", "drop(mutex.lock())",
        using: locks::lend, |own| drop(own.0.lock().unwrap()),
        setup: locks::setup
    ),
    probe!(
        "lock/rust/read", "drop(rwlock.read())",
        using: locks::lend, |own| drop(own.1.read().unwrap()),
        setup: locks::setup
    ),
    probe!(
        "handoff/rust", "tx.send(()); rx.recv()",
        using: partner::lend, |own| { own.there.send(()).unwrap(); own.back.recv().unwrap() },
        setup: partner::setup
    ),
    probe!(
        "handoff/rust/condvar", "notify_one(); wait_while(..)",
        using: game::lend, |own| own.round_trip(),
        setup: game::setup
    ),
    probe!("yield/rust", "thread::yield_now()", thread::yield_now()),
    probe!(
        "sleep/rust",
        "thread::sleep(one_ms)",
        thread::sleep(Duration::from_millis(1))
    ),
];
