//! Private and metadata addresses go only to `Guard::allows`, which sends nothing. Runs go only to
//! the servers that these tests start on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use wield_hosts::plain::{self, Guard, Network};
use wield_recipe::{ErrorCode, Failure, Recipe, Target};

fn guard(listed: &str) -> Guard {
    Guard::allowing(&listed.split_whitespace().map(|it| it.parse().unwrap()).collect::<Vec<_>>())
}

fn assert_verdict(guard: &Guard, addresses: &str, is_allowed: bool) {
    for address in addresses.split_whitespace() {
        assert_eq!(guard.allows(address.parse().unwrap()), is_allowed, "{address}");
    }
}

#[test]
fn only_public_addresses_are_allowed() {
    let refused = "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.100.100.200 \
        100.127.255.255 127.0.0.1 127.255.255.255 168.63.129.16 169.254.169.254 172.16.0.0 \
        172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.0.1 198.18.0.0 198.19.255.255 \
        198.51.100.1 203.0.113.1 224.0.0.1 239.255.255.255 240.0.0.1 255.255.255.255 \
        :: ::1 ::127.0.0.1 ::8.8.8.8 ::ffff:127.0.0.1 ::ffff:169.254.169.254 ::ffff:0:10.0.0.1 \
        64:ff9b::10.0.0.1 64:ff9b:1::8.8.8.8 100::1 2001::1 2001:2::1 2001:db8::1 2002:7f00:1::1 \
        2002:808:808::1 2606:4700::5efe:10.0.0.1 3fff::1 5f00::1 fc00::1 fd00:ec2::254 fe80::1 \
        fec0::1 ff02::1";
    let public = "1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 \
        128.0.0.0 169.253.255.255 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 \
        198.20.0.0 223.255.255.255 ::ffff:1.1.1.1 64:ff9b::1.1.1.1 2001:200::1 2606:4700::1111";
    assert_verdict(&Guard::default(), refused, false);
    assert_verdict(&Guard::default(), public, true);
}

#[test]
fn the_operator_s_list_adds_exactly_what_it_names() {
    let guard = guard("10.1.0.0/16 192.168.0.7 fd00:1::/32");
    assert_verdict(&guard, "10.1.0.0 10.1.255.255 ::ffff:10.1.0.1 192.168.0.7 fd00:1::9", true);
    assert_verdict(&guard, "10.2.0.0 192.168.0.8 fd00:2::9 127.0.0.1 ::10.1.0.1", false);
    for wrong in ["", "localhost", "10.1.0.0/33", "10.1.2.3/8", "10.1.2.3:80"] {
        assert!(wrong.parse::<Network>().is_err(), "{wrong}");
    }
}

fn ipv4() -> impl Strategy<Value = Ipv4Addr> {
    let first = prop_oneof![any::<u8>(), prop::sample::select(&[0, 10, 100, 127, 169, 172, 192])];
    let second = prop_oneof![any::<u8>(), prop::sample::select(&[0, 16, 31, 64, 168, 254])];
    (first, second, any::<(u8, u8)>()).prop_map(|(a, b, (c, d))| Ipv4Addr::new(a, b, c, d))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_spelling_in_ipv6_lets_an_address_through_that_the_standard_library_calls_special(it in ipv4()) {
        let allows = |address: IpAddr| Guard::default().allows(address);
        let is_special = it.is_private() || it.is_loopback() || it.is_link_local()
            || it.is_multicast() || it.is_broadcast() || it.is_documentation() || it.is_unspecified();
        prop_assert!(!is_special || !allows(it.into()));

        let bits = u128::from(it.to_bits());
        let inside = |prefix: &str, shift: u32| {
            Ipv6Addr::from_bits(prefix.parse::<Ipv6Addr>().unwrap().to_bits() | bits << shift).into()
        };
        for same in ["::ffff:0:0", "64:ff9b::", "2606:4700::5efe:0:0"] {
            prop_assert_eq!(allows(inside(same, 0)), allows(it.into()));
        }
        for (never, shift) in [("::", 0), ("::ffff:0:0:0", 0), ("2002::", 80), ("2001::", 64)] {
            prop_assert!(!allows(inside(never, shift)));
        }
    }

    #[test]
    fn no_local_or_multicast_ipv6_address_is_allowed(first in 0xfc00_u16.., rest: u128) {
        let address = Ipv6Addr::from_bits(u128::from(first) << 112 | rest >> 16);
        prop_assert!(!Guard::default().allows(address.into()));
    }
}

struct Server {
    origin: String,
    connections: Arc<AtomicUsize>,
}

impl Server {
    /// It redirects every request if it is told where to.
    fn start(host: &str, redirect: Option<&Server>) -> Self {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let status = redirect
            .map_or("200 OK".to_owned(), |to| format!("302 Found\r\nLocation: {}/", to.origin));
        let connections = Arc::new(AtomicUsize::new(0));
        let count = Arc::clone(&connections);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                count.fetch_add(1, Ordering::SeqCst);
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                let head = "Access-Control-Allow-Origin: *\r\nAccess-Control-Allow-Headers: *\r\n\
                    Set-Cookie: csrf=abcdefgh\r\nConnection: close\r\nContent-Length: 8";
                write!(stream, "HTTP/1.1 {status}\r\n{head}\r\n\r\n{{\"n\": 1}}").ok();
            }
        });
        Self { origin, connections }
    }

    fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

fn run(listed: &str, origins: &[&str], mut request: Value) -> Result<Value, Failure> {
    (request["method"], request["credentials"]) = ("GET".into(), "omit".into());
    let mut recipe: Value =
        serde_json::from_str(include_str!("../../wield/src/demo/search-products.json")).unwrap();
    if request.to_string().contains("tokens.csrf") {
        recipe["tokens"] = json!({"csrf": {"cookie": "csrf"}});
    }
    recipe["params"] = json!({"type": "object", "properties": {}, "additionalProperties": false});
    recipe["steps"] = json!([{"id": "get", "request": request, "extract": {"json": {"n": "n"}}}]);
    recipe["output"] = json!({"value": "{n: steps.get.n}", "schema": {"type": "object"}});
    recipe["verify"] = json!({"example_params": {}, "checks": ["output.n == `1`"]});
    let recipe = Arc::new(Recipe::parse(&recipe.to_string()).unwrap());
    let more = origins[1..].iter().map(|it| it.parse().unwrap()).collect();
    let target = Target::unbound(&recipe.site, origins[0].to_owned(), more).unwrap();
    let now = jiff::Timestamp::now();
    plain::run_guarded(&recipe, &target, json!({}), now, &guard(listed)).result.map(|it| it.output)
}

/// `attempt` must reach `inside` only once the guard lists it.
fn assert_guarded(inside: &Server, attempt: impl Fn(&str) -> Result<Value, Failure>) {
    let failure = attempt("127.0.0.2").unwrap_err();
    assert_eq!((failure.code, inside.connections()), (ErrorCode::NetworkError, 0), "{failure}");
    assert!(failure.message.contains("is not a public address"), "{failure}");
    assert_eq!(attempt("127.0.0.0/30"), Ok(json!({"n": 1})));
    assert!(inside.connections() > 0);
}

#[test]
fn a_request_is_guarded_by_address_and_by_name() {
    for host in ["127.0.0.1", "localhost"] {
        let inside = Server::start("127.0.0.1", None);
        let origin = inside.origin.replace("127.0.0.1", host);
        assert_guarded(&inside, |listed| run(listed, &[&origin], json!({"url": "/"})));
    }
}

#[test]
fn a_redirect_is_guarded() {
    let inside = Server::start("127.0.0.1", None);
    let front = Server::start("127.0.0.2", Some(&inside));
    let origins = [&*front.origin, &inside.origin];
    assert_guarded(&inside, |listed| run(listed, &origins, json!({"url": "/"})));
    assert_eq!(front.connections(), 2);
}

#[test]
fn a_preflight_is_guarded() {
    let (front, inside) = (Server::start("127.0.0.2", None), Server::start("127.0.0.1", None));
    let request = json!({"url": format!("{}/", inside.origin), "headers": {"X-Mode": "all"}});
    assert_guarded(&inside, |listed| {
        run(listed, &[&front.origin, &inside.origin], request.clone())
    });
    assert_eq!(inside.connections(), 2);
}

#[test]
fn the_start_page_is_guarded() {
    let inside = Server::start("127.0.0.1", None);
    let request = json!({"url": "/", "headers": {"X-Csrf": "{{ tokens.csrf }}"}});
    assert_guarded(&inside, |listed| run(listed, &[&inside.origin], request.clone()));
    assert_eq!(inside.connections(), 2);
}
