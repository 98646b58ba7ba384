//! `setup.json`: where set-up has written, since the variables that chose those places may differ
//! when it is all taken back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wield_bridge::browsers::Signpost;
use wield_home::{Home, files};
use wield_recipe::Failure;

use super::server::Entry;

const FORMAT: u32 = 1;

/// Places come with the id of their browser or app.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    format: u32,
    pub browsers: Vec<(String, Signpost)>,
    pub apps: Vec<(String, PathBuf)>,
    /// Each form of the apps' entry that set-up has written. Any other holds something of the person's.
    #[serde(default)]
    pub entries: Vec<Entry>,
    /// The apps' files that were not there before.
    #[serde(default)]
    pub created: Vec<PathBuf>,
    /// Those that were made for the files above.
    pub folders: Vec<PathBuf>,
    pub has_connected: bool,
}

impl Receipt {
    pub fn path(home: &Home) -> PathBuf {
        home.root().join("setup.json")
    }

    pub fn read(home: &Home) -> Result<Self, Failure> {
        let advice = "Delete the file. Wield then looks in the usual places only.";
        Ok(files::read_json(&Self::path(home), FORMAT, advice)?.unwrap_or_default())
    }

    pub fn change(home: &Home, change: impl FnOnce(&mut Self)) -> Result<(), Failure> {
        let _lock = home.lock()?;
        let mut receipt = Self { format: FORMAT, ..Self::read(home)? };
        change(&mut receipt);
        files::write_json(&Self::path(home), &receipt)
    }
}

pub fn note<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let sample = r#"{"format": 1, "apps": [["codex", "/c.toml"]], "folders": ["/f"],
            "browsers": [["brave", {"file": "/m.json"}], ["edge", {"registry_key": "Software"}]],
            "entries": [{"command": "/w"}], "created": ["/c.toml"], "has_connected": true}"#;
        std::fs::write(Receipt::path(&home), sample).unwrap();
        let expected = Receipt {
            format: 1,
            browsers: vec![
                ("brave".into(), Signpost::File("/m.json".into())),
                ("edge".into(), Signpost::RegistryKey("Software".into())),
            ],
            apps: vec![("codex".into(), "/c.toml".into())],
            entries: vec![Entry::from_iter([("command".into(), "/w".into())])],
            created: vec!["/c.toml".into()],
            folders: vec!["/f".into()],
            has_connected: true,
        };
        assert_eq!(Receipt::read(&home).unwrap(), expected);
    }
}
