use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wield_trust::{Context, Distrust, Index, Keyring, Scope, Signature, Signed, SigningKey};

fn key() -> SigningKey {
    SigningKey::from_secret("BwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwc=").unwrap()
}

fn check(signed: &Signed, scope: &Scope) -> Result<(), Distrust> {
    let keyring = Keyring(vec![key().trusted_for(vec![Scope::Local, Scope::Dev])]);
    keyring.verify(signed, Context::Recipe, scope).map(drop)
}

#[test]
fn a_key_vouches_only_for_its_own_scopes() {
    let signed = key().sign(Context::Recipe, Scope::Public, "{}".into());
    assert_eq!(check(&signed, &Scope::Public), Err(Distrust::WrongScope(Scope::Public)));
    let signed = key().sign(Context::Recipe, Scope::Dev, "{}".into());
    assert_eq!(check(&signed, &Scope::Dev), Ok(()));
    assert_eq!(check(&signed, &Scope::Local), Err(Distrust::WrongScope(Scope::Dev)));
}

#[test]
fn an_index_of_a_newer_format_is_not_guessed_at() {
    let signed = key().sign(
        Context::Index,
        Scope::Local,
        r#"{"format":2,"sequence":1,"recipes":[]}"#.into(),
    );
    let keyring = Keyring(vec![key().trusted_for(vec![Scope::Local])]);
    let index = Index::read(&keyring.verify(&signed, Context::Index, &Scope::Local).unwrap());
    assert!(index.unwrap_err().to_string().contains("format 2"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_header_reads_back_as_written(name in "[a-z0-9._-]{1,9}", body: String) {
        let scope = Scope::Organisation(name);
        let header = key().sign(Context::Policy, scope.clone(), body).signature;
        let signature: Signature = format!("{header}\r\n").parse().unwrap();
        prop_assert_eq!(signature.to_string(), header);
        prop_assert_eq!((signature.context, signature.scope), (Context::Policy, scope));
    }

    #[test]
    fn no_changed_character_goes_unnoticed(at: prop::sample::Index, new in "[!-~ä]", in_body: bool) {
        let mut signed = key().sign(Context::Recipe, Scope::Local, r#"{"id": "a/b"}"#.into());
        prop_assert_eq!(check(&signed, &Scope::Local), Ok(()));
        let text = if in_body { &mut signed.body } else { &mut signed.signature };
        let at = at.index(text.len());
        prop_assume!(text[at..=at] != new);
        text.replace_range(at..=at, &new);
        prop_assert!(check(&signed, &Scope::Local).is_err());
    }
}
