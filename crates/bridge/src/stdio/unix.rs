use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;

use tokio::net::{UnixStream, unix::pipe};

use super::{Input, Output};

/// Standard input and output. Tokio's own hop to another thread for each read and write, so a
/// pipe or a socket, which is what a parent process passes, is polled directly.
pub fn streams() -> (Input, Output) {
    let (stdin, stdout) = (io::stdin(), io::stdout());
    let piped_input = duplicate(stdin.as_fd()).and_then(pipe::Receiver::from_owned_fd);
    let input: Input = match (piped_input, as_socket(stdin.as_fd())) {
        (Ok(pipe), _) => Box::new(pipe),
        (_, Ok(socket)) => Box::new(socket),
        _ => Box::new(tokio::io::stdin()),
    };
    let piped_output = duplicate(stdout.as_fd()).and_then(pipe::Sender::from_owned_fd);
    let output: Output = match (piped_output, as_socket(stdout.as_fd())) {
        (Ok(pipe), _) => Box::new(pipe),
        (_, Ok(socket)) => Box::new(socket),
        _ => Box::new(tokio::io::stdout()),
    };
    (input, output)
}

fn duplicate(descriptor: BorrowedFd) -> io::Result<OwnedFd> {
    descriptor.try_clone_to_owned()
}

fn as_socket(descriptor: BorrowedFd) -> io::Result<UnixStream> {
    let file = File::from(duplicate(descriptor)?);
    if !file.metadata()?.file_type().is_socket() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}
