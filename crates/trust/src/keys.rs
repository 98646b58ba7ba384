use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::{Signer, VerifyingKey};
use serde::{Deserialize, Serialize};

use crate::signature::message;
use crate::{Context, Distrust, Scope, Signature, Signed, sha256};

/// A private key. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub struct SigningKey(ed25519_dalek::SigningKey);

impl SigningKey {
    pub fn generate() -> std::io::Result<Self> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| std::io::Error::other(error.to_string()))?;
        Ok(Self(ed25519_dalek::SigningKey::from_bytes(&secret)))
    }

    pub fn from_secret(base64: &str) -> Option<Self> {
        Some(Self(ed25519_dalek::SigningKey::from_bytes(&decode_key(base64)?)))
    }

    pub fn reveal_secret(&self) -> String {
        BASE64_STANDARD.encode(self.0.to_bytes())
    }

    pub fn id(&self) -> String {
        sha256(self.0.verifying_key())[..16].to_owned()
    }

    pub fn public(&self) -> PublicKey {
        PublicKey { id: self.id(), public_key: BASE64_STANDARD.encode(self.0.verifying_key()) }
    }

    /// The public half, trusted for the given scopes and no others.
    pub fn trusted_for(&self, scopes: Vec<Scope>) -> TrustedKey {
        self.public().trusted_for(scopes)
    }

    pub fn sign(&self, context: Context, scope: Scope, body: String) -> Signed {
        let bytes = self.0.sign(message(context, &scope, &sha256(&body)).as_bytes()).to_bytes();
        Signed {
            body,
            signature: Signature { key_id: self.id(), context, scope, bytes }.to_string(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey {
    pub id: String,
    /// Ed25519, in base64.
    pub public_key: String,
}

impl PublicKey {
    /// The SHA-256 of the key's 32 bytes, in hex. The id is only a label, and too short to pin.
    pub fn fingerprint(&self) -> String {
        sha256(BASE64_STANDARD.decode(&self.public_key).unwrap_or_default())
    }

    pub fn trusted_for(&self, scopes: Vec<Scope>) -> TrustedKey {
        TrustedKey { id: self.id.clone(), public_key: self.public_key.clone(), scopes }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrustedKey {
    pub id: String,
    /// Ed25519, in base64.
    pub public_key: String,
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Keyring(pub Vec<TrustedKey>);

/// Proof that a text passed [`Keyring::verify`].
#[derive(Debug)]
pub struct Verified<'a> {
    body: &'a str,
    sha256: String,
}

impl Keyring {
    pub(crate) fn of<'a>(keys: impl IntoIterator<Item = &'a PublicKey>, scope: &Scope) -> Self {
        Self(keys.into_iter().map(|key| key.trusted_for(vec![scope.clone()])).collect())
    }

    pub fn verify<'a>(
        &self,
        signed: &'a Signed,
        context: Context,
        scope: &Scope,
    ) -> Result<Verified<'a>, Distrust> {
        let signature: Signature = signed.signature.parse()?;
        let key =
            self.0.iter().find(|key| key.id == signature.key_id).ok_or(Distrust::UnknownKey)?;
        if signature.context != context {
            return Err(Distrust::WrongContext { found: signature.context, wanted: context });
        }
        if signature.scope != *scope || !key.scopes.contains(scope) {
            return Err(Distrust::WrongScope(signature.scope));
        }
        let public =
            decode_key(&key.public_key).and_then(|raw| VerifyingKey::from_bytes(&raw).ok());
        let sha256 = sha256(&signed.body);
        let message = message(signature.context, &signature.scope, &sha256);
        (public.ok_or(Distrust::UnknownKey)?)
            .verify_strict(message.as_bytes(), &signature.bytes.into())
            .map_err(|_| Distrust::Changed)?;
        Ok(Verified { body: &signed.body, sha256 })
    }
}

impl Verified<'_> {
    pub fn body(&self) -> &str {
        self.body
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }
}

fn decode_key(base64: &str) -> Option<[u8; 32]> {
    BASE64_STANDARD.decode(base64).ok()?.try_into().ok()
}
