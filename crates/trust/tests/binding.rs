use wield_recipe::Instance;
use wield_trust::Binding;

/// Each binding is `NAME=URL`, and the policies are those of the sources `a` and `b`.
fn merged(own: &str, a: &str, b: &str) -> String {
    let instance = |text: &str| {
        let (name, url) = text.split_once('=').unwrap();
        let site = "test".parse().unwrap();
        Instance { site, name: name.into(), url: url.into(), more_origins: Vec::new() }
    };
    let [own, a, b] = [own, a, b].map(|all| Vec::from_iter(all.split_whitespace().map(instance)));
    let all = Binding::merge(&own, [("a", &*a), ("b", &*b)]);
    Vec::from_iter(all.iter().map(|it| format!("{}={}", it.instance.name, it.instance.url)))
        .join(" ")
}

#[test]
fn a_policy_has_default_only_if_all_who_bind_the_site_agree() {
    assert_eq!(merged("", "default=1 x=2", "default=1"), "default=1 x=2");
    assert_eq!(merged("", "x=1 default=2", "x=1"), "x=1 default@a=2");
    assert_eq!(merged("x=1", "x=2 default=3", ""), "x=1 default@a=3");
    assert_eq!(merged("default=1", "default=2", "default=3"), "default=1");
}

#[test]
fn no_policy_takes_the_name_of_another() {
    assert_eq!(merged("", "x=1 x@b=1", "x=2"), "x@a=1 x@b=2");
}
