use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wield_recipe::{ErrorCode, Failure};
use wield_trust::SigningKey;

use crate::{Home, HomeLock, files};

const FORMAT: u32 = 1;
const ADVICE: &str = "Delete the file, and Wield makes a new key.";

#[derive(Serialize, Deserialize)]
struct KeyFile {
    format: u32,
    secret_key: String,
}

impl Home {
    pub fn key_path(&self) -> PathBuf {
        self.root.join("keys/local.json")
    }

    /// This install's key, made on first use.
    pub fn signing_key(&self, _: &HomeLock) -> Result<SigningKey, Failure> {
        files::create_private_dir(&self.root.join("keys"))?;
        let path = self.key_path();
        if let Some(file) = files::read_json::<KeyFile>(&path, FORMAT, ADVICE)? {
            return SigningKey::from_secret(&file.secret_key).ok_or_else(|| {
                let message = format!("{} holds no key. {ADVICE}", path.display());
                Failure::new(ErrorCode::SetupFailed, message)
            });
        }
        let key = SigningKey::generate().map_err(|error| files::failed("fill", &path, &error))?;
        files::write_json(&path, &KeyFile { format: FORMAT, secret_key: key.reveal_secret() })?;
        Ok(key)
    }
}
