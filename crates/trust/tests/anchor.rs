use jiff::Timestamp;
use serde::Serialize;
use wield_trust::{
    Anchor, Authority, Context, Distrust, Index, KeyList, Policy, Rules, Scope, Signed, SigningKey,
};

const ROOT: u8 = b'A';
const NEXT_ROOT: u8 = b'B';
const LAST_ROOT: u8 = b'C';
const WORKING: u8 = b'D';
const ACME: u8 = b'E';
const STRANGER: u8 = b'F';

fn key(letter: u8) -> SigningKey {
    SigningKey::from_secret(&format!("{}A=", char::from(letter).to_string().repeat(42))).unwrap()
}

fn org(name: &str) -> Scope {
    Scope::Organisation(name.into())
}

fn sign(by: u8, context: Context, scope: Scope, document: &impl Serialize) -> Signed {
    key(by).sign(context, scope, serde_json::to_string(document).unwrap())
}

/// A member of acme who has seen number 10 of everything.
fn anchor() -> Anchor {
    let mut anchor = Anchor::new(key(ROOT).public(), Some("acme".into()));
    let least = &mut anchor.least;
    (least.keys, least.policy, least.public_index, least.organisation_index) = (10, 10, 10, 10);
    anchor
}

/// Each pair is a root and the next one that it endorses.
fn list(sequence: u64, handovers: &[(u8, u8)]) -> KeyList {
    let mut list =
        KeyList::new(sequence, Timestamp::MAX, key(ROOT).public(), vec![key(WORKING).public()]);
    handovers.iter().for_each(|(old, new)| list.endorse(&key(*old), key(*new).public()));
    list
}

fn policy(sequence: u64, organisation: &str) -> Policy {
    let keys = vec![key(ACME).public()];
    Policy::new(sequence, Timestamp::MAX, Some(organisation.into()), keys, Rules::default())
}

fn index(sequence: u64) -> Index {
    let mut index = Index::new(sequence, Vec::new());
    index.expires = Some(Timestamp::MAX);
    index
}

fn check_keys(by: u8, list: &KeyList) -> Result<(), Distrust> {
    anchor().verify_keys(&sign(by, Context::Keys, Scope::Public, list)).map(drop)
}

fn check_policy(by: u8, scope: Scope, policy: &impl Serialize) -> Result<(), Distrust> {
    anchor().verify_policy(&list(10, &[]), &sign(by, Context::Policy, scope, policy)).map(drop)
}

fn check_index(by: u8, scope: Scope, index: &impl Serialize) -> Result<Index, Distrust> {
    let authority = Authority { keys: list(10, &[]), policy: Some(policy(10, "acme")) };
    anchor().verify_index(&authority, &scope, &sign(by, Context::Index, scope.clone(), index))
}

#[test]
fn only_the_root_signs_a_key_list() {
    assert_eq!(check_keys(ROOT, &list(10, &[])), Ok(()));
    assert_eq!(check_keys(WORKING, &list(10, &[])), Err(Distrust::UnknownKey));
    let mut names_another = list(10, &[]);
    names_another.root = key(STRANGER).public();
    assert_eq!(check_keys(ROOT, &names_another), Err(Distrust::UnknownKey));
    assert_eq!(check_keys(STRANGER, &names_another), Err(Distrust::UnknownKey));
}

#[test]
fn a_new_root_counts_only_through_an_unbroken_chain() {
    let chain = list(10, &[(ROOT, NEXT_ROOT), (NEXT_ROOT, LAST_ROOT)]);
    assert_eq!(check_keys(LAST_ROOT, &chain), Ok(()));
    assert_eq!(check_keys(NEXT_ROOT, &chain), Err(Distrust::UnknownKey));
    let roots: Vec<_> = chain.claimed_roots().collect();
    assert_eq!(roots, [ROOT, NEXT_ROOT, LAST_ROOT].map(|root| key(root).public()));
    for broken in [(NEXT_ROOT, LAST_ROOT), (WORKING, LAST_ROOT), (LAST_ROOT, LAST_ROOT)] {
        assert_eq!(check_keys(LAST_ROOT, &list(10, &[broken])), Err(Distrust::UnknownKey));
    }
}

#[test]
fn an_old_root_signs_nothing_once_the_next_is_pinned() {
    let moved_on = Anchor::new(key(NEXT_ROOT).public(), None);
    for list in [list(99, &[]), list(99, &[(ROOT, NEXT_ROOT)])] {
        let signed = sign(ROOT, Context::Keys, Scope::Public, &list);
        assert_eq!(moved_on.verify_keys(&signed).unwrap_err(), Distrust::UnknownKey);
    }
}

#[test]
fn an_equal_sequence_passes_and_a_lower_one_does_not() {
    let older = Err(Distrust::Older { found: 9, least: 10 });
    for (sequence, expected) in [(10, Ok(())), (9, older)] {
        assert_eq!(check_keys(ROOT, &list(sequence, &[])), expected);
        assert_eq!(check_policy(WORKING, org("acme"), &policy(sequence, "acme")), expected);
        assert_eq!(check_index(WORKING, Scope::Public, &index(sequence)).map(drop), expected);
        assert_eq!(check_index(ACME, org("acme"), &index(sequence)).map(drop), expected);
    }
    assert_eq!(check_keys(NEXT_ROOT, &list(1, &[(ROOT, NEXT_ROOT)])), Ok(()), "a new root");
}

#[test]
fn each_key_signs_only_its_own_part() {
    let unknown = Err(Distrust::UnknownKey);
    for by in [ROOT, ACME] {
        assert_eq!(check_policy(by, org("acme"), &policy(10, "acme")), unknown);
        assert_eq!(check_index(by, Scope::Public, &index(10)).map(drop), unknown);
    }
    assert_eq!(check_index(WORKING, org("acme"), &index(10)).map(drop), unknown);
    assert_eq!(check_index(ACME, org("rival"), &index(10)).map(drop), unknown);
    assert_eq!(check_index(WORKING, Scope::Local, &index(10)).map(drop), unknown);
    let theirs = check_policy(WORKING, org("rival"), &policy(10, "rival"));
    assert_eq!(theirs, Err(Distrust::WrongScope(org("rival"))));
}

#[test]
fn a_policy_names_the_organisation_that_it_is_signed_for() {
    let theirs = check_policy(WORKING, org("acme"), &policy(10, "rival"));
    assert_eq!(theirs, Err(Distrust::OtherOrganisation));
}

#[test]
fn a_rule_that_is_not_known_is_not_skipped() {
    let mut later = serde_json::to_value(policy(10, "acme")).unwrap();
    later["forbid"]["downloads"] = true.into();
    let refused = check_policy(WORKING, org("acme"), &later).unwrap_err();
    assert!(refused.to_string().contains("downloads"), "{refused}");
}

#[test]
fn a_registry_s_index_expires() {
    let endless = check_index(WORKING, Scope::Public, &Index::new(10, Vec::new()));
    assert!(endless.unwrap_err().to_string().contains("expiry"));
}
