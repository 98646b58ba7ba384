//! How many requests one address may make in a minute. Each replica counts for itself.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, RETRY_AFTER};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};

use crate::ErrorKind;
use crate::lock::locked;

const WINDOW: Duration = Duration::from_secs(60);
/// Beyond this, new addresses share one allowance until the minute ends.
const MOST_ADDRESSES: usize = 100_000;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// What anyone can send to change something: a submission, a site request, a form.
    pub open_changes: u32,
    /// All else, but for the signed reads, of which a first sync makes thousands.
    pub requests: u32,
    /// How many of the operator's proxies have each added an address to `X-Forwarded-For`.
    pub proxies: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    OpenChange,
    Request,
    /// Asking for what is not there, or with a bad key. Even a signed read then needs the database.
    Miss,
}

pub(super) struct Limiter {
    limits: Limits,
    window: Mutex<Window>,
}

struct Window {
    began: Instant,
    counts: HashMap<(Option<IpAddr>, Class), u32>,
}

impl Limiter {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            window: Mutex::new(Window { began: Instant::now(), counts: HashMap::new() }),
        }
    }

    /// Counts the request, and gives the refusal if it is one too many.
    pub fn refusal(&self, address: IpAddr, route: &str, request: &Request) -> Option<Response> {
        let class = class_of(request.method(), route, request.headers())?;
        self.count(address, class, Instant::now()).map(refusal)
    }

    /// For an address that has missed too often.
    pub fn refusal_after_misses(&self, address: IpAddr, now: Instant) -> Option<Response> {
        let window = locked(&self.window);
        let misses = window.counts.get(&(Some(address), Class::Miss))?;
        let wait = (window.began + WINDOW).checked_duration_since(now)?;
        (*misses >= self.limits.requests).then(|| refusal(wait))
    }

    pub fn note_answer(&self, address: IpAddr, status: StatusCode) {
        if matches!(status.as_u16(), 401 | 404 | 410) {
            self.count(address, Class::Miss, Instant::now());
        }
    }

    fn count(&self, address: IpAddr, class: Class, now: Instant) -> Option<Duration> {
        let mut window = locked(&self.window);
        if now >= window.began + WINDOW {
            *window = Window { began: now, counts: HashMap::new() };
        }
        let has_room = window.counts.len() < MOST_ADDRESSES;
        let is_counted = has_room || window.counts.contains_key(&(Some(address), class));
        let count = window.counts.entry((is_counted.then_some(address), class)).or_default();
        *count = count.saturating_add(1);
        let most = match class {
            Class::OpenChange => self.limits.open_changes,
            Class::Request | Class::Miss => self.limits.requests,
        };
        (*count > most).then(|| window.began + WINDOW - now)
    }

    pub fn address_of(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        // Whatever stands further left, the client wrote itself.
        let lines = headers.get_all("x-forwarded-for").into_iter().rev();
        let mut forwarded = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
        let claimed = self.limits.proxies.checked_sub(1).and_then(|hops| forwarded.nth(hops));
        let claimed = claimed.and_then(|text| str::from_utf8(text).ok()?.trim().parse().ok());
        match claimed.unwrap_or(peer).to_canonical() {
            // One household has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }
    }
}

fn refusal(wait: Duration) -> Response {
    let seconds = wait.as_secs() + 1;
    let message = format!("Too many requests from your address. Try again in {seconds} s.");
    ([(RETRY_AFTER, seconds)], ErrorKind::RateLimited.because(message)).into_response()
}

fn class_of(method: &Method, route: &str, headers: &HeaderMap) -> Option<Class> {
    if method.is_safe() {
        let is_free = ["/v1/keys", "/v1/index", "/v1/policy", "/healthz"].contains(&route)
            || route.starts_with("/v1/recipes/");
        return (!is_free).then_some(Class::Request);
    }
    let is_open =
        !route.starts_with("/v1/") || ["/v1/submissions", "/v1/requests"].contains(&route);
    let has_key = headers.contains_key(AUTHORIZATION);
    Some(if has_key && !is_open { Class::Request } else { Class::OpenChange })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limiter(proxies: usize) -> Limiter {
        Limiter::new(Limits { open_changes: 2, requests: 5, proxies })
    }

    #[test]
    fn an_allowance_is_one_addresss_and_comes_back_after_a_minute() {
        let limiter = limiter(0);
        let began = locked(&limiter.window).began;
        let count = |last: u8, seconds| {
            let now = began + Duration::from_secs(seconds);
            limiter.count([192, 0, 2, last].into(), Class::OpenChange, now).map(|it| it.as_secs())
        };
        assert_eq!([count(1, 0), count(1, 1), count(1, 20)], [None, None, Some(40)]);
        assert_eq!([count(2, 21), count(1, 60)], [None, None]);
    }

    #[test]
    fn only_what_the_operators_proxies_wrote_names_the_client() {
        let address = |proxies, forwarded: &[&str]| {
            let mut headers = HeaderMap::new();
            for line in forwarded {
                headers.append("x-forwarded-for", line.parse().unwrap());
            }
            limiter(proxies).address_of([192, 0, 2, 9].into(), &headers).to_string()
        };
        assert_eq!(address(0, &["192.0.2.1"]), "192.0.2.9");
        assert_eq!(address(1, &["192.0.2.1, 192.0.2.2"]), "192.0.2.2");
        assert_eq!(address(2, &["192.0.2.1, 192.0.2.2", "192.0.2.3"]), "192.0.2.2");
        assert_eq!(address(1, &["nonsense"]), "192.0.2.9");
        assert_eq!(address(1, &["::ffff:192.0.2.4"]), "192.0.2.4");
        assert_eq!(address(1, &["2001:db8:1:2:3:4:5:6"]), "2001:db8:1:2::");
    }
}
