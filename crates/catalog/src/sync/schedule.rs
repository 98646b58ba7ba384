//! When the next background sync is due.

use std::time::Duration;

use jiff::Timestamp;
use wield_home::{SyncState, env};

const USUAL_SECONDS: u32 = 15 * 60;
/// A laptop that is online again still learns of a revocation within about an hour.
const MOST_DOUBLINGS: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub interval: Duration,
}

impl Schedule {
    /// `None` if background syncs are turned off.
    pub fn from_env() -> Option<Self> {
        let asked = env::text(env::SYNC_SECONDS).and_then(|text| text.trim().parse().ok());
        let seconds = Some(asked.unwrap_or(USUAL_SECONDS)).filter(|seconds| *seconds > 0)?;
        Some(Self { interval: Duration::from_secs(seconds.into()) })
    }

    /// Zero once it is due.
    pub fn wait(&self, state: &SyncState, now: Timestamp) -> Duration {
        let Some(attempted) = state.attempted else { return Duration::ZERO };
        // A clock that was set back must not put syncs off.
        let Ok(passed) = Duration::try_from(now.duration_since(attempted)) else {
            return Duration::ZERO;
        };
        // The microseconds serve as a random number on which all processes agree.
        let jitter = 0.9 + 0.2 * f64::from(attempted.subsec_microsecond().abs() % 1000) / 1000.0;
        let pause = self.interval * (1 << state.failures.min(MOST_DOUBLINGS));
        pause.mul_f64(jitter).saturating_sub(passed)
    }
}
