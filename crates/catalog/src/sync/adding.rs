//! From an address to a source: its root, the membership, and the first sync.

use jiff::Timestamp;
use wield_home::{Access, Source, Validators, files};
use wield_recipe::{ErrorCode, Failure};
use wield_trust::{Anchor, KeyList, PublicKey, Signed};

use super::download::Download;
use super::edition::refusal;
use super::stock::INCOMING;
use super::{Round, Synced, Syncer, overtaken, succeeded};
use crate::remote::{Remote, registry_error, scopes};
use crate::sources::documents::{KEY_LIST, Refused};

/// A registry's key list, before anything of it is trusted.
pub struct Candidate {
    url: String,
    signed: Signed,
    claimed: KeyList,
}

impl Candidate {
    /// The root that it has today.
    pub fn root(&self) -> &PublicKey {
        &self.claimed.root
    }

    /// Those that it claims to have had, and today's.
    pub fn roots(&self) -> impl Iterator<Item = PublicKey> {
        self.claimed.claimed_roots()
    }

    /// That the anchor's root signed the list, or has endorsed the one that did.
    pub fn verify(&self, anchor: &Anchor) -> Result<(), Failure> {
        let verified = anchor.verify_keys(&self.signed).map_err(Refused::of(KEY_LIST));
        verified.map(drop).map_err(|refused| refusal(&self.url, &refused))
    }
}

impl Syncer {
    pub fn look_at(&self, url: &str) -> Result<Candidate, Failure> {
        let remote = Remote::at(&self.home, url, &Access::default(), &self.agent)?;
        let signed = Download::new(remote).keys()?;
        let claimed = KeyList::read_unverified(&signed.body).map_err(|why| {
            registry_error(format!(
                "{url}/v1/keys is no registry's key list: {why}. Check the address, or upgrade Wield."
            ))
        })?;
        Ok(Candidate { url: url.to_owned(), signed, claimed })
    }

    /// Asks whose key `access` holds. Notes its scopes there, and gives the organisation
    /// that it makes the person a member of.
    pub fn identify(&self, url: &str, access: &mut Access) -> Result<Option<String>, Failure> {
        let owner = Remote::at(&self.home, url, access, &self.agent)?.key_owner()?;
        access.scopes.clone_from(&owner.scopes);
        Ok(owner.member_of().map(str::to_owned))
    }

    /// Syncs `source`, and only then stores it, in place of `before` if that is given.
    pub fn add(
        &self,
        mut source: Source,
        before: Option<&Source>,
        access: &Access,
    ) -> Result<Synced, Failure> {
        let (home, name) = (&self.home, source.name.clone());
        let lock = self.wait_for_lock(&name)?;
        let present = home.sources()?.into_iter().find(|present| present.name == name);
        match (&present, before) {
            (None, None) => {}
            // A sync may have moved it on while the person typed.
            (Some(present), Some(before)) if present.url == before.url => {
                let organisation = source.anchor.organisation.take();
                check_membership(present, organisation.as_deref())?;
                source = present.clone();
                source.anchor.organisation = organisation;
            }
            _ => return Err(overtaken(&name)),
        }
        let round = Round {
            before: present.as_ref(),
            source: &source,
            access,
            is_adding: true,
            mends: true,
        };
        let (attempted, mut validators) = (Timestamp::now(), Validators::default());
        match self.run(&round, &mut validators) {
            Ok(synced) => {
                home.save_sync_state(&name, &succeeded(Some(attempted), validators), &lock)?;
                Ok(synced)
            }
            Err(failure) if present.is_none() => Err(self.clean_up(&round, failure)),
            Err(failure) => Err(failure),
        }
    }

    /// Of an add that failed, only downloads stay, and only if the network was at fault.
    fn clean_up(&self, round: &Round, mut failure: Failure) -> Failure {
        let (home, name) = (&self.home, &round.source.name);
        if !home.sources().is_ok_and(|sources| sources.iter().all(|it| it.name != *name)) {
            return failure;
        }
        files::remove(&home.access_file(name)).ok();
        let cache = home.source_cache(name);
        let has_downloads =
            std::fs::read_dir(cache.join(INCOMING)).is_ok_and(|mut it| it.next().is_some());
        if has_downloads && matches!(failure.code, ErrorCode::NetworkError | ErrorCode::RateLimited)
        {
            failure.message += " The same command goes on where this one stopped.";
        } else {
            files::remove(&cache).ok();
        }
        failure
    }
}

/// Leaving drops the policy and hands the private ids over, so neither an unsigned answer nor the
/// wrong key may do it.
fn check_membership(present: &Source, claimed: Option<&str>) -> Result<(), Failure> {
    let Source { name, anchor, .. } = present;
    let Some(own) = anchor.organisation.as_deref().filter(|own| Some(*own) != claimed) else {
        return Ok(());
    };
    Err(registry_error(format!(
        "Nothing was changed. The source {name} makes you a member of {own}, and the registry says \
         that this key is none of {own} with the scope {}. To hold both keys, add the URL with \
         another --name. To leave {own}, run `wield source remove {name}` first.",
        scopes::READ
    )))
}
