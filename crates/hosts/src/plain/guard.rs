//! Keeps a run that others can order, such as a registry's check, off the network around it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

/// Within IPv4 and `2000::/3`, which is all of IPv6 that is given out.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let networks = [
        "0.0.0.0/8",        // This host
        "10.0.0.0/8",       // Private
        "100.64.0.0/10",    // Carrier-grade NAT
        "127.0.0.0/8",      // Loopback
        "168.63.129.16/32", // Azure's host, as its machines see it
        "169.254.0.0/16",   // Link-local
        "172.16.0.0/12",    // Private
        "192.0.0.0/24",     // Protocol assignments
        "192.0.2.0/24",     // Documentation
        "192.88.99.0/24",   // 6to4 relays
        "192.168.0.0/16",   // Private
        "198.18.0.0/15",    // Benchmarking
        "198.51.100.0/24",  // Documentation
        "203.0.113.0/24",   // Documentation
        "224.0.0.0/3",      // Multicast, reserved and broadcast
        "2001::/23",        // Protocol assignments, with Teredo
        "2001:db8::/32",    // Documentation
        "2002::/16",        // 6to4
        "3ffe::/16",        // The former 6bone
        "3fff::/20",        // Documentation
    ];
    networks.iter().map(|network| network.parse().expect("valid")).collect()
});

/// The addresses that a run may connect to: the public ones, and those listed.
#[derive(Clone, Debug, Default)]
pub struct Guard {
    listed: Arc<[Network]>,
}

/// One address, or a range in CIDR notation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Network(IpNet);

impl Guard {
    pub fn allowing(listed: &[Network]) -> Self {
        Self { listed: listed.into() }
    }

    /// Whether the environment names one, which a guarded run does not use.
    pub fn passes_over_a_proxy() -> bool {
        ureq::Proxy::try_from_env().is_some()
    }

    pub fn allows(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        is_public(address) || self.listed.iter().any(|network| network.0.contains(&address))
    }
}

/// ureq connects to what its resolver gives and to nothing else, so a name cannot give one address
/// to the check and another to the connection. An address in the URL comes through here too.
impl Resolver for Guard {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let found = DefaultResolver::default().resolve(uri, config, timeout)?;
        let mut allowed = self.empty();
        found.iter().filter(|it| self.allows(it.ip())).for_each(|it| allowed.push(*it));
        match found.first() {
            Some(first) if allowed.is_empty() => {
                Err(ureq::Error::Other(Refused(first.ip()).into()))
            }
            _ => Ok(allowed),
        }
    }
}

impl FromStr for Network {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let single = text.parse().map(|address: IpAddr| IpNet::from(address.to_canonical()));
        let network = single.ok().or_else(|| text.parse().ok());
        match network.ok_or("give an IP address or a range, such as 10.1.2.3 or 10.1.0.0/16")? {
            network if network == network.trunc() => Ok(Self(network)),
            // Whoever wrote 10.1.2.3/8 may not mean all of that.
            network => Err(format!("write either {} or {}", network.addr(), network.trunc())),
        }
    }
}

#[derive(Debug)]
pub(super) struct Refused(IpAddr);

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} is not a public address", self.0)
    }
}

impl std::error::Error for Refused {}

fn is_public(address: IpAddr) -> bool {
    let is_special = NOT_PUBLIC.iter().any(|network| network.contains(&address));
    let IpAddr::V6(address) = address else { return !is_special };
    match address.segments() {
        // NAT64: how a host that has only IPv6 reaches most sites.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public(ipv4_in(address)),
        // ISATAP tunnels to the IPv4 address at its end.
        [.., 0 | 0x200, 0x5efe, _, _] if !is_public(ipv4_in(address)) => false,
        [first, ..] => first & 0xe000 == 0x2000 && !is_special,
    }
}

fn ipv4_in(address: Ipv6Addr) -> IpAddr {
    Ipv4Addr::from_bits(address.to_bits() as u32).into()
}
