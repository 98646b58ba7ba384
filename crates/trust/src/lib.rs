//! Keys, signatures and the signed index.
//!
//! A [`Signed`] text is only a claim. A [`Keyring`] turns it into a [`Verified`] one, and an
//! [`Index`] says which verified recipes may run. `extension/trust.js` makes the same checks in
//! the browser. This crate does no I/O.

mod index;
mod keys;
mod signature;

use sha2::{Digest, Sha256};

pub use index::{Index, IndexEntry};
pub use keys::{Keyring, SigningKey, TrustedKey, Verified};
pub use signature::{Context, Scope, Signature, Signed};

/// Why a signed text is not trusted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Distrust {
    #[error("its signature is missing or unreadable")]
    Malformed,
    #[error("it is signed by a key that is not trusted")]
    UnknownKey,
    #[error("it is signed as `{found}`, not as `{wanted}`")]
    WrongContext { found: Context, wanted: Context },
    #[error("it is signed for the scope `{0}`, which is not accepted here")]
    WrongScope(Scope),
    #[error("it was changed after it was signed")]
    Changed,
    #[error("it is not the recipe that the signed index lists under this id")]
    NotPinned,
    #[error("this version of Wield cannot read it ({0})")]
    Unreadable(String),
}

/// In lower-case hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
