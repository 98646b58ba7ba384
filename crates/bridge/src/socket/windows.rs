//! All users share one space of pipe names, and can list it. So a name is random, the bridge must
//! be the first to use it, and a client asks who owns the pipe before it says a word.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use interprocess::os::windows::named_pipe::PipeListenerOptions;
use interprocess::os::windows::named_pipe::pipe_mode::Bytes;
use interprocess::os::windows::named_pipe::tokio::{DuplexPipeStream, PipeListener};
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use tokio::io::{ReadHalf, WriteHalf};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient};
use widestring::U16CString;
use wield_system::account;

use super::of_another_user;

pub(super) const EXTENSION: &str = "pipe";
const BUFFER_BYTES: u32 = 64 * 1024;
/// The pipe's server may learn who the client is, but cannot act as it.
const SECURITY_IDENTIFICATION: u32 = 0x1_0000;
const ERROR_PIPE_BUSY: i32 = 231;

pub(super) type Listener = PipeListener<Bytes, Bytes>;
pub(crate) type Accepted = DuplexPipeStream<Bytes>;
pub(crate) type Reader = ReadHalf<NamedPipeClient>;

pub(super) fn listen(folder: &Path, name: &str) -> io::Result<(Listener, PathBuf)> {
    let random = getrandom::u64().map_err(io::Error::other)?;
    let entry = folder.join(format!("{name}-{random:016x}.{EXTENSION}"));
    // The owner is named, since in an elevated process it would be the administrators.
    let user = account::current()?;
    let owner_alone = U16CString::from_str_truncate(format!("O:{user}D:P(A;;GA;;;{user})"));
    // The library asks for the first instance.
    let listener = PipeListenerOptions::new()
        .path(pipe_of(&entry))
        .security_descriptor(Some(SecurityDescriptor::deserialize(&owner_alone)?))
        .accept_remote(false)
        .input_buffer_size_hint(BUFFER_BYTES)
        .output_buffer_size_hint(BUFFER_BYTES)
        .create_tokio_duplex()?;
    // Clients remove an entry that has no pipe, so it comes second.
    File::create_new(&entry).map(|_| (listener, entry))
}

pub(super) async fn accept(listener: &Listener) -> io::Result<Accepted> {
    listener.accept().await
}

pub(crate) fn split(stream: Accepted) -> (ReadHalf<Accepted>, WriteHalf<Accepted>) {
    tokio::io::split(stream)
}

/// It waits for as long as the bridge is busy, so the caller sets a limit.
pub(crate) async fn connect(entry: &Path) -> io::Result<(Reader, WriteHalf<NamedPipeClient>)> {
    let failure = loop {
        match ClientOptions::new().security_qos_flags(SECURITY_IDENTIFICATION).open(pipe_of(entry))
        {
            Ok(pipe) if account::owner_of(&pipe)? == Some(account::current()?) => {
                return Ok(tokio::io::split(pipe));
            }
            Ok(_) => break of_another_user(),
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => break error,
            Err(error) => return Err(error),
        }
    };
    // Left by a bridge that was killed, and its name is free or was taken since.
    fs::remove_file(entry).ok();
    Err(failure)
}

fn pipe_of(entry: &Path) -> OsString {
    let mut pipe = OsString::from(r"\\.\pipe\wield-");
    pipe.extend(entry.file_stem());
    pipe
}
