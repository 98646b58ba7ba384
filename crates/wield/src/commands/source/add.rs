use std::io::{BufRead, IsTerminal, Read};

use clap::Args;
use serde_json::json;
use wield_catalog::remote::scopes;
use wield_home::{Access, ApiKey, Source};
use wield_recipe::{ErrorCode, Failure, Instance, Origin};

use super::root::{self, Fingerprint, read_fingerprint};
use super::{AGENT, clashes_of, staleness, summary, syncer, with_outcome};
use crate::background_sync;
use crate::cli::usage;
use crate::progress::{self, Progress};
use crate::report::Report;
use crate::service::Service;

const NO_ROLE: &str = "none";

#[derive(Debug, Args)]
pub struct AddArgs {
    /// The address of a registry, or of a static copy of one
    url: String,
    /// What to call it [default: its host]
    #[arg(long, value_parser = read_name)]
    name: Option<String>,
    /// The root key's fingerprint, from the registry's operator [default: ask]
    #[arg(long, value_name = "FINGERPRINT", value_parser = read_fingerprint)]
    key: Option<Fingerprint>,
    /// Ask for an API key, or read it from a pipe
    #[arg(long)]
    api_key: bool,
    /// Let the API key travel over unencrypted http beyond this computer
    #[arg(long)]
    allow_http: bool,
    /// Taken here so that clap's error does not print a key that follows --api-key
    #[arg(hide = true)]
    stray: Vec<String>,
}

pub fn add(service: &Service, args: AddArgs) -> Result<Report, Failure> {
    if !args.stray.is_empty() {
        return Err(usage(
            "Give one URL. --api-key takes no value, since the shell's history would keep it: it \
             asks for the key, or reads it from a pipe.",
        ));
    }
    let (url, origin) = Instance::parse_url(&args.url).map_err(|_| {
        usage(
            "URL: give the registry's http or https address, such as https://recipes.example.org, \
             with no user name, '?' or '#'.",
        )
    })?;
    let (home, syncer) = (&service.home, syncer(&service.home, AGENT));
    let sources = home.sources()?;
    let name = name_for(args.name, (&url, &origin), &sources)?;
    let before = sources.iter().find(|source| source.name == name);
    let mut access = match before {
        Some(_) if !args.api_key => home.access(&name)?,
        _ => Access::default(),
    };
    access.allow_http |= args.allow_http;
    access.network = background_sync::network_variables();
    if args.api_key && origin.is_exposed() && !args.allow_http {
        return Err(usage(format!(
            "{origin} is not encrypted, so others on the network could read the API key. Use its \
             https address, or pass --allow-http."
        )));
    }

    let known = before.or_else(|| sources.iter().find(|source| source.url == url));
    let candidate =
        progress::during(&format!("Asking {url} for its keys"), || syncer.look_at(&url));
    let candidate = candidate.map_err(|failure| with_likely_url(failure, &url))?;
    let mut anchor = root::decide(&url, &candidate, known, args.key.as_ref())?;
    if args.api_key {
        access.api_key = Some(read_api_key()?);
        anchor.organisation =
            progress::during("Checking the API key", || syncer.identify(&url, &mut access))?;
    } else if before.is_none() {
        anchor.organisation = None;
    }
    if known.is_some_and(|known| known.anchor.organisation != anchor.organisation) {
        (anchor.least.policy, anchor.least.organisation_index) = (0, 0);
    }
    let role = args.api_key.then(|| role(anchor.organisation.as_deref(), &access.scopes));
    let _progress = Progress::start(&format!("Fetching the recipes of {name}"));
    let synced =
        syncer.add(Source { name: name.clone(), url, anchor, generation: 0 }, before, &access)?;
    // A bridge that has had no source so far starts to sync.
    wield_bridge::rouse(home);

    let (source, clashes) = (with_outcome(service, &name, &synced), clashes_of(service, &[&name]));
    let mut warnings = Vec::from_iter(staleness(&source));
    let told = match &role {
        Some((NO_ROLE, sentence)) => {
            warnings.push(sentence.clone());
            String::new()
        }
        Some((_, sentence)) => format!(" {sentence}"),
        None => String::new(),
    };
    let shown = format!(
        "{} the source {name}.{told}\n{}{}Next: wield find WORDS\n",
        if before.is_some() { "Renewed" } else { "Added" },
        summary::block(&source),
        summary::clashes(&clashes, summary::FEW)
    );
    let json = json!({
        "ok": true, "source": source, "role": role.map(|(role, _)| role), "clashes": clashes,
        "warnings": warnings,
    });
    Ok(Report::new(json, shown).with_warnings(warnings))
}

fn read_name(text: &str) -> Result<String, &'static str> {
    Source::check_name(text).map(|()| text.to_owned())
}

/// Without `wanted`, the one that the URL has already, or else its host.
fn name_for(
    wanted: Option<String>,
    (url, origin): (&str, &Origin),
    sources: &[Source],
) -> Result<String, Failure> {
    let here: Vec<&str> =
        sources.iter().filter(|it| it.url == url).map(|it| it.name.as_str()).collect();
    let name = match (wanted, here.as_slice()) {
        (Some(name), _) => name,
        (None, [only]) => (*only).to_owned(),
        (None, []) => {
            let host = origin.as_str().split_once("://").map_or("", |(_, host)| host);
            let name = host.replace(['[', ']'], "").replace(':', "-");
            read_name(name.trim_matches(['-', '.', '_']))
                .map_err(|_| usage("Give the source a name with --name."))?
        }
        (None, several) => {
            return Err(usage(format!("Say which source with --name: {}.", several.join(", "))));
        }
    };
    match sources.iter().find(|source| source.name == name && source.url != url) {
        Some(other) => Err(usage(format!(
            "There is a source {name} already, at {}. Give this one another name with --name.",
            other.url
        ))),
        None => Ok(name),
    }
}

fn read_api_key() -> Result<ApiKey, Failure> {
    const MOST_BYTES: u64 = 4096;
    let line = if std::io::stdin().is_terminal() {
        rpassword::prompt_password("API key (it does not show): ")
    } else {
        let mut line = String::new();
        std::io::stdin().lock().take(MOST_BYTES).read_line(&mut line).map(|_| line)
    };
    let line = line.map_err(|error| usage(format!("Cannot read the API key: {error}.")))?;
    line.try_into().map_err(|rule| {
        usage(format!("That is no API key: {rule}. Type or paste it when asked, or pipe it in."))
    })
}

/// `wield registry serve` prints the address of its pages first.
fn with_likely_url(mut failure: Failure, url: &str) -> Failure {
    if let Some(base) =
        url.strip_suffix("/sites").filter(|_| failure.code != ErrorCode::NetworkError)
    {
        failure.message =
            format!("{url} looks like a registry's page. Try: wield source add {base}");
    }
    failure
}

/// What a key makes the person, as a word and as a sentence.
fn role(organisation: Option<&str>, held: &[String]) -> (&'static str, String) {
    let (role, what) = match organisation {
        Some(name) => {
            ("member", format!("a member of {name}: you get its private recipes and its policy"))
        }
        None if scopes::holds_any(held, scopes::MAINTAINERS) => (
            "maintainer",
            "a maintainer of its public recipes, outside any organisation".to_owned(),
        ),
        None => (
            NO_ROLE,
            format!(
                "a member of no organisation: that takes an organisation's key with the scope {}",
                scopes::READ
            ),
        ),
    };
    (role, format!("This key makes you {what}."))
}
