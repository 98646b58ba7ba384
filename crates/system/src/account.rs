//! The Windows account that this process runs as.

use std::io;
use std::os::windows::io::AsRawHandle;

use windows_permissions::constants::{SeObjectType, SecurityInformation};
use windows_permissions::{utilities, wrappers};

/// Its security identifier, such as `S-1-5-21-…-1001`.
pub fn current() -> io::Result<String> {
    Ok(utilities::current_process_sid()?.to_string())
}

/// Of a file, a folder or a pipe. `None` on a disk that keeps no owners.
pub fn owner_of(handle: &impl AsRawHandle) -> io::Result<Option<String>> {
    let (kind, part) = (SeObjectType::SE_FILE_OBJECT, SecurityInformation::Owner);
    Ok(wrappers::GetSecurityInfo(handle, kind, part)?.owner().map(ToString::to_string))
}
