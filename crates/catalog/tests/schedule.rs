use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use wield_catalog::sync::Schedule;
use wield_home::SyncState;

const SCHEDULE: Schedule = Schedule { interval: Duration::from_secs(1000) };

/// In seconds, `passed` seconds after an attempt.
fn wait(microsecond: i64, failures: u32, passed: i64) -> u64 {
    let attempted = Timestamp::from_microsecond(1_800_000_000_000_000 + microsecond).unwrap();
    let state = SyncState { attempted: Some(attempted), failures, ..SyncState::default() };
    SCHEDULE.wait(&state, attempted + SignedDuration::from_secs(passed)).as_secs_f64().round()
        as u64
}

#[test]
fn syncs_spread_around_the_interval() {
    assert_eq!([0, 500, 999].map(|microsecond| wait(microsecond, 0, 0)), [900, 1000, 1100]);
    assert_eq!([400, 1000, 5000].map(|passed| wait(500, 0, passed)), [600, 0, 0]);
}

#[test]
fn failures_double_the_wait_up_to_a_limit() {
    assert_eq!(
        [1, 2, 3, u32::MAX].map(|failures| wait(500, failures, 0)),
        [2000, 4000, 4000, 4000]
    );
}

#[test]
fn a_sync_is_due_with_no_record_or_with_one_from_the_future() {
    assert_eq!(SCHEDULE.wait(&SyncState::default(), Timestamp::now()), Duration::ZERO);
    assert_eq!(wait(500, 0, -3600), 0);
}
