//! Which root key the person trusts.

use std::io::IsTerminal;

use wield_catalog::sync::Candidate;
use wield_home::Source;
use wield_recipe::{ErrorCode, Failure};
use wield_trust::{Anchor, PublicKey};

use crate::cli::usage;
use crate::render::terminal;

/// What `--key` names.
#[derive(Clone, Debug, PartialEq)]
pub struct Fingerprint(String);

/// Takes a fingerprint as it is pasted from a page, a mail or another tool, or the key in base64.
pub fn read_fingerprint(text: &str) -> Result<Fingerprint, String> {
    let text = text.trim();
    let lower = text.to_lowercase();
    let mut digits = lower.strip_prefix("sha256").unwrap_or(&lower).to_owned();
    digits.retain(|c| !c.is_whitespace() && !matches!(c, ':' | '-'));
    if digits.len() == 64 && digits.bytes().all(|b| b.is_ascii_hexdigit()) {
        return Ok(Fingerprint(digits));
    }
    let is_base64 = |b: u8| b.is_ascii_alphanumeric() || b"+/".contains(&b);
    match text.strip_suffix('=').unwrap_or(text) {
        key if key.len() == 43 && key.bytes().all(is_base64) => Ok(Fingerprint(
            PublicKey { id: String::new(), public_key: format!("{key}=") }.fingerprint(),
        )),
        _ => Err(
            "give the root key's whole fingerprint, which has 64 hex digits, or the key in base64"
                .into(),
        ),
    }
}

/// An anchor that the candidate's key list verifies under. `known` is a source at the same URL.
pub fn decide(
    url: &str,
    candidate: &Candidate,
    known: Option<&Source>,
    wanted: Option<&Fingerprint>,
) -> Result<Anchor, Failure> {
    if let Some(Source { name, anchor, .. }) = known
        && candidate.roots().all(|root| root.public_key != anchor.root.public_key)
    {
        return Err(distrust(format!(
            "{url} has another root key than the one that the source {name} pins, and that one has \
             not endorsed it. If the registry's operator confirms the change, run \
             `wield source remove {name}` first."
        )));
    }
    let named = wanted.map(|Fingerprint(wanted)| {
        let root =
            candidate.roots().find(|root| root.fingerprint() == *wanted).ok_or_else(|| {
                distrust(format!(
                    "The root key of {url} is not the one that --key names: its fingerprint is {}. \
                 Nothing was added. Check the address, and ask the registry's operator.",
                    candidate.root().fingerprint()
                ))
            })?;
        let anchor = Anchor::new(root, None);
        candidate.verify(&anchor).map(|()| anchor)
    });
    let named = named.transpose()?;
    let is_decided = known.is_some() || named.is_some();
    let anchor = known.map(|source| source.anchor.clone()).or(named);
    let anchor = anchor.unwrap_or_else(|| Anchor::new(candidate.root().clone(), None));
    candidate.verify(&anchor)?;
    if !is_decided {
        ask(url, &anchor.root.fingerprint())?;
    }
    Ok(anchor)
}

fn ask(url: &str, fingerprint: &str) -> Result<(), Failure> {
    if !std::io::stdin().is_terminal() {
        return Err(usage(format!(
            "There is no terminal to ask whether you trust {url}. Get its root key's fingerprint \
             from its operator, and pass that with --key. The registry itself says {fingerprint}."
        )));
    }
    eprint!(
        "{} has the root key with the fingerprint\n\n    {fingerprint}\n\n\
         Recipes that it signs can use the sites that you are logged in to. Compare the\n\
         fingerprint with the one that you got from the registry's operator.\n\
         Trust this key? [y/N] ",
        terminal::line(url)
    );
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).ok();
    if ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        return Ok(());
    }
    Err(Failure::new(ErrorCode::Cancelled, "You did not trust the key, so nothing was added."))
}

fn distrust(message: String) -> Failure {
    Failure::new(ErrorCode::RecipeUnsigned, message)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use wield_trust::SigningKey;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_fingerprint_reads_however_it_is_spelled(
            secret in "[A-Za-z0-9+/]{42}A=",
            prefix in "(sha256:|SHA256: | )?",
            gap in "[: \n\u{a0}-]?",
            group in 1..9_usize,
            is_upper: bool,
        ) {
            let key = SigningKey::from_secret(&secret).unwrap().public();
            let (digits, expected) = (key.fingerprint(), Ok(Fingerprint(key.fingerprint())));
            let groups: Vec<_> = digits.as_bytes().chunks(group).map(String::from_utf8_lossy).collect();
            let spelled = if is_upper { groups.join(&gap).to_uppercase() } else { groups.join(&gap) };
            prop_assert_eq!(read_fingerprint(&format!("{prefix}{spelled}\r\n")), expected.clone());
            prop_assert_eq!(read_fingerprint(&key.public_key), expected);
            prop_assert!(read_fingerprint(&digits[..16]).is_err());
        }
    }
}
