//! One state of a source's documents, verified as a whole.

use std::path::Path;

use wield_home::{SourceFiles, Validators, read_signed, write_signed};
use wield_recipe::{ErrorCode, Failure};
use wield_trust::{Anchor, Authority, PublicKey, Scope, Sequences, Signature, Signed};

use super::download::Download;
use crate::sources::documents::{KEY_LIST, Listing, POLICY, Refused};

/// As they were served.
#[derive(Clone, PartialEq)]
pub(super) struct Texts {
    keys: Signed,
    public_index: Signed,
    private: Option<PrivateTexts>,
}

#[derive(Clone, PartialEq)]
struct PrivateTexts {
    policy: Signed,
    index: Signed,
}

pub(super) struct Edition {
    pub texts: Texts,
    /// With this edition's root and sequences.
    pub anchor: Anchor,
    pub listings: Vec<Listing>,
    pub authority: Authority,
}

impl Texts {
    pub fn read(anchor: &Anchor, files: &SourceFiles) -> Self {
        // A file ends in a line break, and is to equal what was served.
        let read_signed = |path: &Path| {
            let Signed { body, signature } = read_signed(path);
            Signed { body, signature: signature.trim_end().to_owned() }
        };
        let private = anchor.organisation_scope().map(|scope| PrivateTexts {
            policy: read_signed(&files.policy()),
            index: read_signed(&files.index(&scope)),
        });
        let public_index = read_signed(&files.index(&Scope::Public));
        Self { keys: read_signed(&files.keys()), public_index, private }
    }

    /// `None` if nothing is new since `known`, which is what the `validators` came with.
    /// Once the API key is refused, the private part is taken from `known`.
    pub fn fetch(
        download: &Download,
        anchor: &Anchor,
        known: Option<&Self>,
        validators: &mut Validators,
    ) -> Result<Option<Self>, Failure> {
        if known.is_none() {
            *validators = Validators::default();
        }
        // This index comes first, so that whatever changes later also changes its validator.
        let private = match anchor.organisation_scope() {
            None => None,
            Some(_) if download.is_shut_out() => known.and_then(|known| known.private.clone()),
            Some(scope) => match download.index(&scope, &mut validators.organisation_index)? {
                Some(index) => Some(PrivateTexts { index, policy: download.policy()? }),
                None => return Ok(None),
            },
        };
        let public_index =
            match (download.index(&Scope::Public, &mut validators.public_index)?, known) {
                (Some(index), _) => index,
                (None, Some(known)) if private.is_some() => known.public_index.clone(),
                (None, _) => return Ok(None),
            };
        Ok(Some(Self { keys: download.keys()?, public_index, private }))
    }
}

impl Edition {
    /// `stored` is the edition that the anchor's sequences come from.
    pub fn verify(texts: Texts, anchor: &Anchor, stored: Option<&Self>) -> Result<Self, Refused> {
        let mut anchor = anchor.clone();
        let keys = anchor.verify_keys(&texts.keys).map_err(Refused::of(KEY_LIST))?;
        stored.inspect(|old| old.forget_working_keys(&keys.keys, &mut anchor.least));
        let policy = texts.private.as_ref().map(|it| anchor.verify_policy(&keys, &it.policy));
        let policy = policy.transpose().map_err(Refused::of(POLICY))?.flatten();
        if let (Some(old), Some(policy)) = (stored, &policy) {
            old.forget_organisation_keys(&policy.keys, &mut anchor.least);
        }
        let authority = Authority { keys, policy };

        let private = anchor.organisation_scope().zip(texts.private.as_ref());
        let private =
            private.map(|(scope, it)| Listing::verify(&anchor, &authority, &scope, &it.index));
        let private = private.transpose()?;
        let public = Listing::verify(&anchor, &authority, &Scope::Public, &texts.public_index)?;
        anchor.root = authority.keys.root.clone();
        anchor.least = Sequences {
            keys: authority.keys.sequence,
            policy: authority.policy.as_ref().map_or(0, |policy| policy.sequence),
            public_index: public.sequence,
            organisation_index: private.as_ref().map_or(0, |listing| listing.sequence),
        };
        let listings = private.into_iter().chain([public]).collect();
        Ok(Self { texts, anchor, listings, authority })
    }

    /// A stolen key could have signed the highest number there is, so what a retired key signed
    /// sets no least sequence.
    fn forget_working_keys(&self, listed: &[PublicKey], least: &mut Sequences) {
        let was_retired = |text| is_retired(text, &self.authority.keys.keys, listed);
        if was_retired(&self.texts.public_index) {
            least.public_index = 0;
        }
        if self.texts.private.as_ref().is_some_and(|private| was_retired(&private.policy)) {
            least.policy = 0;
        }
    }

    fn forget_organisation_keys(&self, listed: &[PublicKey], least: &mut Sequences) {
        if let (Some(private), Some(policy)) = (&self.texts.private, &self.authority.policy)
            && is_retired(&private.index, &policy.keys, listed)
        {
            least.organisation_index = 0;
        }
    }

    pub fn write(&self, files: &SourceFiles) -> Result<(), Failure> {
        let Texts { keys, public_index, private } = &self.texts;
        write_signed(&files.keys(), keys)?;
        if let (Some(private), Some(scope)) = (private, self.anchor.organisation_scope()) {
            write_signed(&files.policy(), &private.policy)?;
            write_signed(&files.index(&scope), &private.index)?;
        }
        write_signed(&files.index(&Scope::Public), public_index)
    }
}

/// Whether the key of `before` that signed `text` is missing from `now`.
fn is_retired(text: &Signed, before: &[PublicKey], now: &[PublicKey]) -> bool {
    let signature = text.signature.parse::<Signature>().ok();
    let signer = signature.and_then(|it| before.iter().find(|key| key.id == it.key_id));
    signer.is_some_and(|signer| now.iter().all(|key| key.public_key != signer.public_key))
}

pub(super) fn refusal(url: &str, refused: &Refused) -> Failure {
    let message = format!(
        "From the registry at {url}, {refused}. If that stays so, tell its operator: the registry, \
         or something on the way to it, serves what it should not."
    );
    Failure::new(ErrorCode::RecipeUnsigned, message)
}
