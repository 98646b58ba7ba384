//! Where a recipe may send requests, against where it needs to.

use url::{Host, Url};

use super::Linter;
use crate::Origin;
use crate::domain::registrable;
use crate::format::Step;
use crate::problem::{Path, quoted};

impl Linter<'_> {
    pub(super) fn hosts(&mut self) {
        if !["site.origin", "site.origins"].iter().all(|it| self.findings.is_read(&Path::of(it))) {
            return;
        }
        let site = &self.file.site;
        let used: Vec<Origin> = self.steps().filter_map(|(_, step)| named_origin(step)).collect();
        let are_urls_read =
            self.steps().all(|(path, _)| self.findings.is_read(&path.fields("request.url")));
        for (position, origin) in site.origins.iter().enumerate().take(MOST_ORIGINS) {
            let path = Path::of("site.origins").index(position);
            if site.origin.as_ref() != Some(origin) && !used.contains(origin) && are_urls_read {
                let fix = "Remove it: the person trusts the recipe with each origin that it lists.";
                self.warn("unused_origin", &path, format!("no step uses {origin}"), fix);
            }
            self.foreign_host(&path, origin);
        }
        // The person is sent there to type a password.
        let login = site.login_url.as_deref().and_then(origin_in);
        if let Some(origin) = login.filter(|it| site.origin.as_ref() != Some(it)) {
            self.foreign_host(&Path::of("site.login_url"), &origin);
        }
        for (path, step) in self.steps() {
            let Some(origin) = named_origin(step).filter(|it| site.origin.as_ref() != Some(it))
            else {
                continue;
            };
            let path = path.fields("request.url");
            if site.instance {
                self.foreign_host(&path, &origin);
            }
            if step.request.credentials.is_none() {
                self.warn(
                    "unstated_credentials",
                    &path,
                    format!("step {} is cross-origin and does not state `credentials`", quoted(&step.id)),
                    "Write \"credentials\": \"omit\", or \"include\" if it needs the person's cookies.",
                );
            }
        }
    }

    fn foreign_host(&mut self, path: &Path, origin: &Origin) {
        let site = &self.file.site;
        let (host, domain) = host_and_domain(origin);
        // A recipe could call itself `bank.example` and run elsewhere, so the id counts too.
        let by_id = registrable(site.id.as_str()).filter(|_| site.origin.as_ref() == Some(origin));
        let own = match (by_id, &site.origin) {
            (Some(by_id), _) => Some(by_id.to_owned()),
            (None, main) => main.as_ref().map(|main| host_and_domain(main).1),
        };
        let is_explained = self.notes_mention(&host) || self.notes_mention(&domain);
        if own.as_ref() != Some(&domain) && !is_explained {
            let cause = format!("{host} is outside the site's domain");
            let fix = format!("Name {host} in `provenance.notes`, and say why it is needed.");
            self.warn("foreign_host", path, cause, &fix);
        }
    }
}

const MOST_ORIGINS: usize = 200;

fn named_origin(step: &Step) -> Option<Origin> {
    origin_in(&step.request.url.with_each_hole("x"))
}

/// `None` for a path.
fn origin_in(link: &str) -> Option<Origin> {
    Origin::of(&Url::parse(link).ok()?)
}

/// `a.b.co.uk` is in `b.co.uk`. An address is its own domain.
fn host_and_domain(origin: &Origin) -> (String, String) {
    let url = Url::parse(origin.as_str()).ok();
    let host = url.as_ref().and_then(Url::host);
    let text = host.as_ref().map(Host::to_string).unwrap_or_default();
    let domain = match host {
        Some(Host::Domain(name)) => registrable(name).map(str::to_owned),
        _ => None,
    };
    (text.clone(), domain.unwrap_or(text))
}
