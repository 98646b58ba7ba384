//! Ids as file names. Windows takes `con`, and before Windows 11 also `con.example`, for a device.

use std::path::{Path, PathBuf};

/// No id starts with it.
const MARK: char = '_';

/// For a lower-case `name` or `site/name`.
pub fn to_path(id: &str) -> PathBuf {
    if cfg!(windows) { without_devices(id) } else { id.into() }
}

/// Undoes [`to_path`].
pub fn from_path(path: &Path) -> Option<String> {
    let names = path.iter().map(|name| {
        let name = name.to_str()?;
        Some(name.strip_prefix(MARK).filter(|rest| is_device(rest)).unwrap_or(name))
    });
    Some(names.collect::<Option<Vec<_>>>()?.join("/"))
}

fn without_devices(id: &str) -> PathBuf {
    let mark = |name| if is_device(name) { format!("{MARK}{name}") } else { name.to_owned() };
    id.split('/').map(mark).collect()
}

fn is_device(name: &str) -> bool {
    match name.split('.').next().unwrap_or(name).as_bytes() {
        [port @ .., b'0'..=b'9'] => matches!(port, b"com" | b"lpt"),
        stem => matches!(stem, b"con" | b"prn" | b"aux" | b"nul"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_device_is_marked_and_every_id_comes_back() {
        for (id, stored) in [
            ("con.example/search", "_con.example/search"),
            ("shop/nul", "shop/_nul"),
            ("com1/lpt9.a.b", "_com1/_lpt9.a.b"),
            ("console/com", "console/com"),
            ("a.con/com10", "a.con/com10"),
            ("aux-1", "aux-1"),
        ] {
            assert_eq!(without_devices(id), Path::new(stored));
            assert_eq!(from_path(&without_devices(id)).unwrap(), id);
            assert_eq!(from_path(&to_path(id)).unwrap(), id);
        }
    }
}
