//! The signing keys. The working keys are in the database, where each replica finds them. The root
//! key is in a file, which only a rotation needs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wield_recipe::text;
use wield_trust::{Context, KeyList, PublicKey, Rules, Scope, Signed, SigningKey};

use crate::change::Change;
use crate::database::Connection;
use crate::{Actor, Error, ErrorKind, Place, Registry, Result, Time, files};

/// So often the root key is needed, if it is kept offline.
pub(crate) const KEY_LIST_LIFETIME: Duration = Duration::from_secs(400 * 24 * 3600);

/// Which keys are replaced.
#[derive(Clone, Debug)]
pub enum Rotation {
    Organisation(String),
    /// With the root key's file, if that is not in its usual place.
    Working(Option<PathBuf>),
    /// The root, and with it every other key.
    Root(Option<PathBuf>),
}

#[derive(Serialize, Deserialize)]
struct RootFile {
    format: u32,
    /// Two while the root is being replaced, so that the right one is here whenever that stops.
    secret_keys: Vec<String>,
}

impl Registry {
    pub async fn key_list(&self) -> Result<KeyList> {
        self.database.connection().await?.key_list().await
    }

    /// Gives the new key.
    pub async fn rotate(&self, rotation: Rotation) -> Result<PublicKey> {
        let mut change = self.change(&Actor::Operator).await?;
        let (is_root, file) = match rotation {
            Rotation::Organisation(name) => {
                let scope = change.organisation_scope(&name).await?;
                let key = change.replace_key(&scope).await?;
                return change.commit().await.map(|()| key);
            }
            Rotation::Working(file) => (false, file),
            Rotation::Root(file) => (true, file),
        };
        let file = file.unwrap_or_else(|| self.place.root_key_file());
        let mut list = change.key_list().await?;
        let mut root = read_root(&file, &list.root)?;
        let working = change.replace_key(&Scope::Public).await?;
        list.keys = vec![working.clone()];
        for scope in change.scopes().await? {
            // The working key signs each organisation's policy.
            change.reissue(&scope);
            if is_root && scope != Scope::Public {
                change.replace_key(&scope).await?;
            }
        }
        if is_root {
            let new_root = generate()?;
            write_root(&file, &[&root, &new_root])?;
            list.endorse(&root, new_root.public());
            change.audit(&Scope::Public, "root.rotate", &list.root.fingerprint(), "").await?;
            root = new_root;
        }
        change.issue_key_list(list, &root).await?;
        change.commit().await?;
        if is_root { write_root(&file, &[&root]).map(|()| root.public()) } else { Ok(working) }
    }
}

/// Gives the root.
pub(crate) async fn make_first(change: &mut Change) -> Result<SigningKey> {
    let root = generate()?;
    let working = change.add_scope(&Scope::Public).await?;
    let list = KeyList::new(0, change.now.timestamp(), root.public(), vec![working]);
    change.audit(&Scope::Public, "registry.create", &list.root.fingerprint(), "").await?;
    change.issue_key_list(list, &root).await.map(|()| root)
}

impl Change {
    /// With a new key, which it gives.
    pub async fn add_scope(&mut self, scope: &Scope) -> Result<PublicKey> {
        let key = generate()?;
        let values = json!([scope, key.reveal_secret(), Rules::default(), self.now.0]);
        self.run("INSERT INTO scopes VALUES ($1, $2, 0, 0, $3, $4, 0)", values).await?;
        self.reissue(scope);
        Ok(key.public())
    }

    pub async fn replace_key(&mut self, scope: &Scope) -> Result<PublicKey> {
        let key = generate()?;
        let sql = "UPDATE scopes SET secret_key = $1 WHERE scope = $2";
        self.run(sql, json!([key.reveal_secret(), scope])).await?;
        self.audit(scope, "key.rotate", &key.id(), "").await?;
        self.withdraw(scope).await?;
        Ok(key.public())
    }

    /// Gives the same keys a new number and expiry, if the root key is at hand. Says whether it is.
    pub async fn renew_key_list(&mut self, place: &Place) -> Result<bool> {
        let list = self.key_list().await?;
        let Ok(root) = read_root(&place.root_key_file(), &list.root) else { return Ok(false) };
        self.audit(&Scope::Public, "keys.renew", &list.root.fingerprint(), "").await?;
        self.issue_key_list(list, &root).await.map(|()| true)
    }

    async fn issue_key_list(&mut self, mut list: KeyList, root: &SigningKey) -> Result<()> {
        list.sequence = (list.sequence + 1).max(self.now.0.unsigned_abs());
        list.expires = self.now.after(KEY_LIST_LIFETIME).timestamp();
        let Signed { body, signature } =
            root.sign(Context::Keys, Scope::Public, json!(list).to_string());
        let sql = "UPDATE state SET key_list = $1, key_list_signature = $2";
        self.run(sql, json!([body, signature])).await?;
        // Clients ask only for the index until that changes.
        self.reissue(&Scope::Public);
        Ok(())
    }
}

impl Connection {
    pub async fn signed_key_list(&mut self) -> Result<Signed> {
        let sql = "SELECT key_list AS body, key_list_signature AS signature FROM state";
        self.first(sql, json!([])).await?.ok_or_else(|| Error::damaged("it has no key list"))
    }

    pub async fn key_list(&mut self) -> Result<KeyList> {
        KeyList::read_unverified(&self.signed_key_list().await?.body).map_err(Error::damaged)
    }

    pub async fn scopes(&mut self) -> Result<Vec<Scope>> {
        self.scopes_expiring(Time(i64::MAX)).await
    }

    pub async fn scopes_expiring(&mut self, before: Time) -> Result<Vec<Scope>> {
        #[derive(Deserialize)]
        struct Row {
            scope: Scope,
        }
        let rows = self.all("SELECT scope FROM scopes WHERE expires < $1", json!([before.0]));
        Ok(rows.await?.into_iter().map(|Row { scope }| scope).collect())
    }
}

fn generate() -> Result<SigningKey> {
    SigningKey::generate().map_err(no_randomness)
}

/// In hex.
pub(crate) fn random<const BYTES: usize>() -> Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(no_randomness)?;
    Ok(hex::encode(bytes))
}

fn no_randomness(error: impl std::fmt::Display) -> Error {
    ErrorKind::Unavailable.because(format!("The system gives no random bytes: {error}."))
}

pub(crate) fn read_root(file: &Path, wanted: &PublicKey) -> Result<SigningKey> {
    let unusable = |cause: &str| {
        ErrorKind::NotFound.because(format!(
            "The root key is needed, and {} {cause}. Name its file with --root-key.",
            file.display()
        ))
    };
    let bytes = std::fs::read(file).map_err(|error| unusable(&format!("fails ({error})")))?;
    let read = text::decode_file(&bytes).ok().and_then(|text| serde_json::from_str(&text).ok());
    let Some(RootFile { format: 1, secret_keys }) = read else {
        return Err(unusable("is no root key's file that this Wield can read"));
    };
    let mut keys = secret_keys.iter().filter_map(|secret| SigningKey::from_secret(secret));
    keys.find(|key| key.public() == *wanted)
        .ok_or_else(|| unusable("holds an earlier one, or another registry's"))
}

pub(crate) fn install_root(place: &Place, root: &SigningKey) -> Result<()> {
    let file = place.root_key_file();
    if read_root(&file, &root.public()).is_ok() {
        return Ok(());
    }
    // It may be the only copy of a later root, or of another registry's.
    if file.exists() {
        let aside = file.with_extension(format!("{}.json", Time::now().0));
        std::fs::rename(&file, aside).map_err(|error| files::failed("move", &file, &error))?;
    }
    write_root(&file, &[root])
}

fn write_root(file: &Path, keys: &[&SigningKey]) -> Result<()> {
    let secret_keys = keys.iter().map(|key| key.reveal_secret()).collect();
    files::write_private(file, &format!("{:#}\n", json!(RootFile { format: 1, secret_keys })))
}
