//! One line on standard error that says what long work is under way, and is gone before the result.
//!
//! A thread draws it, since much of that work blocks. While it may show, print only through
//! [`aside`], as [`crate::report::say`] and [`crate::report::tell`] do.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use console::Term;

use crate::render::terminal;

/// Quicker work shows nothing, so that nothing flickers.
const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);
const FRAMES: [char; 4] = ['|', '/', '-', '\\'];

static IS_ON: AtomicBool = AtomicBool::new(false);
static NEXT_ID: AtomicU64 = AtomicU64::new(0);
static LINE: Mutex<Line> =
    Mutex::new(Line { works: Vec::new(), asides: 0, is_drawn: false, has_thread: false });

struct Line {
    /// The newest is the one that shows.
    works: Vec<Work>,
    asides: usize,
    is_drawn: bool,
    has_thread: bool,
}

struct Work {
    id: u64,
    words: String,
    started: Instant,
}

/// Work that is under way until this is dropped.
#[must_use = "the line goes when this is dropped"]
pub struct Progress(Option<u64>);

/// For a command whose output is for a person. It stays off unless standard error is a terminal.
pub fn turn_on() {
    IS_ON.store(Term::stderr().is_term() && !console::is_dumb(), Ordering::Relaxed);
}

/// Keeps the line away while `act` prints or asks.
pub fn aside<T>(act: impl FnOnce() -> T) -> T {
    {
        let mut line = line();
        line.asides += 1;
        line.clear();
    }
    let outcome = act();
    line().asides -= 1;
    outcome
}

/// Runs `work`, which blocks.
pub fn during<T>(words: &str, work: impl FnOnce() -> T) -> T {
    let _progress = Progress::start(words);
    work()
}

impl Progress {
    /// `words` may quote anything.
    pub fn start(words: &str) -> Self {
        if !IS_ON.load(Ordering::Relaxed) {
            return Self(None);
        }
        let (id, mut line) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), line());
        line.works.push(Work { id, words: terminal::line(words), started: Instant::now() });
        line.has_thread = line.has_thread || thread::Builder::new().spawn(keep_drawing).is_ok();
        Self(Some(id))
    }

    /// Changes the words. The clock runs on.
    pub fn set(&self, words: &str) {
        if let Some(work) = line().works.iter_mut().find(|work| Some(work.id) == self.0) {
            work.words = terminal::line(words);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let Some(id) = self.0 else { return };
        let mut line = line();
        line.works.retain(|work| work.id != id);
        line.clear();
    }
}

impl Line {
    fn draw(&mut self, frame: char) {
        let (Some(oldest), Some(newest)) = (self.works.first(), self.works.last()) else { return };
        let elapsed = oldest.started.elapsed();
        if self.asides > 0 || elapsed < DELAY {
            return;
        }
        let (term, seconds) = (Term::stderr(), elapsed.as_secs());
        let clock = if seconds == 0 { String::new() } else { format!(" ({seconds} s)") };
        let text = format!("{frame} {}{clock}", newest.words);
        // A line that wraps could not be cleared.
        let text = console::truncate_str(&text, usize::from(term.size().1).saturating_sub(1), "");
        self.is_drawn = term.clear_line().and_then(|()| term.write_str(&text)).is_ok();
    }

    fn clear(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            Term::stderr().clear_line().ok();
        }
    }
}

fn line() -> MutexGuard<'static, Line> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn keep_drawing() {
    for frame in FRAMES.into_iter().cycle() {
        thread::sleep(TICK);
        let mut line = line();
        if line.works.is_empty() {
            line.has_thread = false;
            return;
        }
        line.draw(frame);
    }
}
