//! Files and processes, where Unix and Windows differ. Both halves of a module offer the same.

#[cfg(windows)]
pub mod account;
pub mod files;
pub mod names;
#[cfg_attr(unix, path = "process/unix.rs")]
#[cfg_attr(windows, path = "process/windows.rs")]
pub mod process;
