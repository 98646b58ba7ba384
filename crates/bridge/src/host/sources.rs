//! The sources' cached documents, for the extension. It asks for each when it needs it and checks
//! it by itself, so nothing is vouched for here.

use serde::Deserialize;
use wield_home::files::Stamp;
use wield_home::{Home, Source, read_signed, signed_stamp};
use wield_recipe::{Failure, Instance};
use wield_trust::{Binding, Scope, Signed};

use super::native::DocumentName;

/// Notices when a key list or a policy changes, at the cost of a few `stat` calls a run.
#[derive(Default)]
pub(super) struct Watch {
    stamps: Vec<[Stamp; 2]>,
    /// What each source's policy binds.
    policies: Vec<(String, Vec<Instance>)>,
}

/// The home as one run finds it.
pub(super) struct Snapshot {
    pub trust_sha256: String,
    /// The person's own, and those of the policies.
    pub instances: Vec<Instance>,
}

#[derive(Default, Deserialize)]
struct Bindings {
    instances: Vec<Instance>,
}

impl Watch {
    pub fn look(&mut self, home: &Home, changed: impl Fn()) -> Result<Snapshot, Failure> {
        let (mut trust, mut trust_sha256) = home.trust_file()?;
        while self.update(home, &trust.sources) {
            changed();
            // A sync may have replaced that generation, and removed it, while it was read.
            let (latest, sha256) = home.trust_file()?;
            if sha256 == trust_sha256 {
                break;
            }
            (trust, trust_sha256) = (latest, sha256);
        }
        let policies = self.policies.iter().map(|(source, bound)| (source.as_str(), &**bound));
        let bindings = Binding::merge(&trust.instances, policies);
        let instances = bindings.into_iter().map(|binding| binding.instance).collect();
        Ok(Snapshot { trust_sha256, instances })
    }

    /// Says whether anything has changed.
    fn update(&mut self, home: &Home, sources: &[Source]) -> bool {
        let folders = sources.iter().map(|source| home.source_files(source));
        let paths = folders.flat_map(|files| [files.keys(), files.policy()]);
        let stamps: Vec<_> = paths.map(|path| signed_stamp(&path)).collect();
        if stamps == self.stamps {
            return false;
        }
        let joined = sources.iter().filter(|source| source.anchor.organisation.is_some());
        let bindings = |source: &Source| {
            let policy = read_signed(&home.source_files(source).policy());
            let Bindings { instances } = serde_json::from_str(&policy.body).unwrap_or_default();
            (source.name.clone(), instances)
        };
        *self = Self { stamps, policies: joined.map(bindings).collect() };
        true
    }
}

/// From the generation that is in force now. If that is newer than the extension thinks, it finds
/// `trust.json` changed and asks again. What is missing reads as empty.
pub(super) fn document(home: &Home, source: &str, name: DocumentName) -> Signed {
    let path = || {
        let sources = home.trust_file().ok()?.0.sources;
        let source = sources.iter().find(|each| each.name == source)?;
        let files = home.source_files(source);
        Some(match name {
            DocumentName::Keys => files.keys(),
            DocumentName::Policy => files.policy(),
            DocumentName::PublicIndex => files.index(&Scope::Public),
            DocumentName::OrganisationIndex => files.index(&source.anchor.organisation_scope()?),
        })
    };
    let missing = || Signed { body: String::new(), signature: String::new() };
    path().map_or_else(missing, |path| read_signed(&path))
}
