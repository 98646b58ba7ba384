use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in one request must not fail all that follow.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
