use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wield_recipe::{ErrorCode, Failure, Instance};
use wield_trust::{Keyring, Scope, SigningKey};

use crate::{Home, HomeLock, Source, files};

const FORMAT: u32 = 1;

/// `trust.json` in the extension's folder: all that the extension trusts.
///
/// The extension reads it by itself, so no message on the socket can widen it. It is derived from
/// the key, the bound sites and the sources, and can always be written again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrustFile {
    pub format: u32,
    pub keys: Keyring,
    pub instances: Vec<Instance>,
    #[serde(default)]
    pub sources: Vec<Source>,
}

impl TrustFile {
    pub fn keys_of(key: &SigningKey) -> Keyring {
        Keyring(vec![key.trusted_for(vec![Scope::Local, Scope::Dev])])
    }
}

impl Home {
    /// Writes `trust.json` from what is stored now.
    pub fn renew_trust_file(
        &self,
        key: &SigningKey,
        lock: &HomeLock,
    ) -> Result<TrustFile, Failure> {
        let (instances, sources) = (self.instances()?, self.sources()?);
        let file = TrustFile { format: FORMAT, keys: TrustFile::keys_of(key), instances, sources };
        self.save_trust_file(&file, lock).map(|()| file)
    }

    /// Brings only its sources up to date, which needs no key. A damaged file is left to set-up.
    pub fn renew_trusted_sources(&self, lock: &HomeLock) -> Result<(), Failure> {
        let Ok((file, _)) = self.trust_file() else { return Ok(()) };
        let sources = self.sources()?;
        if file.sources == sources {
            return Ok(());
        }
        self.save_trust_file(&TrustFile { sources, ..file }, lock)
    }

    pub fn trust_path(&self) -> PathBuf {
        self.extension_dir().join("trust.json")
    }

    /// With the SHA-256 of its bytes, by which the extension knows to read it again.
    pub fn trust_file(&self) -> Result<(TrustFile, String), Failure> {
        let path = self.trust_path();
        let bytes = std::fs::read(&path).unwrap_or_default();
        let file = serde_json::from_slice(&bytes).map_err(|_| {
            let message = format!("{} is missing or damaged. Run `wield doctor`.", path.display());
            Failure::new(ErrorCode::SetupFailed, message)
        })?;
        Ok((file, wield_trust::sha256(bytes)))
    }

    pub fn has_newer_trust_file(&self) -> bool {
        let bytes = std::fs::read(self.trust_path()).unwrap_or_default();
        let file: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        file["format"].as_u64().is_some_and(|format| format > FORMAT.into())
    }

    pub fn save_trust_file(&self, file: &TrustFile, _: &HomeLock) -> Result<(), Failure> {
        if self.has_newer_trust_file() {
            let message = format!(
                "A newer Wield has written {}, so this one leaves it alone. The person upgrades this \
                 program, or runs `wield setup --downgrade`.",
                self.trust_path().display()
            );
            return Err(Failure::new(ErrorCode::SetupFailed, message));
        }
        files::write_json(&self.trust_path(), file)
    }
}
