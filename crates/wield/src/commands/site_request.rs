//! `wield site request`: a wish for a recipe goes to a registry, or else stays here.

use std::time::{Duration, Instant};

use clap::Args;
use serde_json::{Value, json};
use url::Url;
use wield_catalog::remote::{self, Need, Remote};
use wield_home::{Home, KeptRequest, Source, env};
use wield_recipe::{ErrorCode, Failure, Instance, Origin};
use wield_registry::Wish;

use super::AGENT;
use crate::cli::usage;
use crate::progress::Progress;
use crate::render::{table, text};
use crate::report::Report;
use crate::service::Service;

/// For all registries together. An agent may be waiting.
const MOST_TIME: Duration = Duration::from_secs(15);
const TEACH: &str =
    "To get a recipe now, the person shows the task once: call teach, or run `wield record URL`.";

#[derive(Debug, Args)]
pub struct RequestArgs {
    /// The site. Only its host is sent [default: list the requests that are kept here]
    url: Option<String>,
    /// What you would like to do there, in a few words
    task: Vec<String>,
    /// [default: your organisation's, else the first that takes it]
    #[arg(long, value_name = "NAME", requires = "url")]
    source: Option<String>,
    /// Who asks, for the log
    #[arg(long, hide = true, default_value = AGENT)]
    agent: String,
}

/// A registry has counted the request.
struct Taken {
    source: String,
    organisation: Option<String>,
    count: u64,
}

pub fn request(service: &Service, args: RequestArgs) -> Result<Report, Failure> {
    let home = &service.home;
    let Some(url) = args.url else { return list(home) };
    let wish = Wish::read(&url, &args.task.join(" ")).map_err(|error| usage(error.message))?;
    let is_private = !wish.is_public() || is_bound(&wish.site, &service.instances()?);
    let has_variable = env::text(env::API_KEY).is_some() && !home.sources()?.is_empty();
    let registries = if args.source.is_some() || has_variable {
        let (source, registry) =
            remote::connect(home, args.source.as_deref(), Need::Nothing, &args.agent)?;
        vec![(Ok(registry), source)]
    } else {
        let with_own_key = |source| (Remote::of(home, &source, &args.agent), source);
        addressees(home)?.into_iter().map(with_own_key).collect()
    };
    let total = registries.len();
    let (deadline, mut causes) = (Instant::now() + MOST_TIME, Vec::new());
    for (position, (registry, source)) in registries.into_iter().enumerate() {
        let _progress = Progress::start(&format!("Sending the request to {}", source.name));
        // One that hangs leaves time for the others.
        let time = deadline.saturating_duration_since(Instant::now());
        let time = time / (total - position) as u32;
        let is_anonymous = registry.as_ref().is_ok_and(|registry| !registry.has_key());
        // With a key it takes two calls.
        let time = if is_anonymous { time } else { time / 2 };
        match registry.and_then(|it| send(it.within(time), &source, &wish, is_private)) {
            Ok(taken) => return Ok(sent(&wish, taken)),
            Err(failure) => causes.push(format!("{} did not get it: {failure}", source.name)),
        }
        // What may be meant for an organisation goes to nobody else.
        if !is_anonymous {
            break;
        }
    }
    let count = home.keep_request(&wish.site, &wish.task, &home.lock()?)?;
    let cause = if causes.is_empty() { "No registry is set.".into() } else { causes.join(" ") };
    let message = format!(
        "The request for {} is kept on this computer, which has {count} for it. {cause} {TEACH}",
        wish.site
    );
    Ok(report(&wish, json!({"where": "local", "count": count, "message": message})))
}

/// In the order in which to try them: the first of an organisation alone, or else all, those with
/// a key first.
pub fn addressees(home: &Home) -> Result<Vec<Source>, Failure> {
    let mut sources = home.sources()?;
    if let Some(member) = sources.iter().find(|source| source.anchor.organisation.is_some()) {
        return Ok(vec![member.clone()]);
    }
    sources.sort_by_cached_key(|it| home.access(&it.name).is_ok_and(|it| it.api_key.is_none()));
    Ok(sources)
}

fn is_bound(host: &str, instances: &[Instance]) -> bool {
    let is_at = |url: &str| {
        Url::parse(url)
            .is_ok_and(|url| url.host_str().is_some_and(|it| it.trim_matches('.') == host))
    };
    instances.iter().any(|instance| {
        is_at(&instance.url) || instance.more_origins.iter().map(Origin::as_str).any(is_at)
    })
}

fn send(
    registry: Remote,
    source: &Source,
    wish: &Wish,
    is_private: bool,
) -> Result<Taken, Failure> {
    let refusal = |message: String| Failure::new(ErrorCode::RegistryError, message);
    // The key decides on which list it lands, and `WIELD_API_KEY` may be anybody's.
    let organisation = if registry.has_key() { registry.key_owner()?.organisation } else { None };
    let registry = match (&organisation, &source.anchor.organisation) {
        (Some(_), _) => registry,
        (None, Some(own)) => return Err(refusal(format!("The API key is not one of {own}."))),
        (None, None) if is_private => {
            return Err(refusal("The host is private, and that list is public.".into()));
        }
        (None, None) => registry.without_key(),
    };
    let answer = registry.post("/v1/requests", &json!({"url": wish.site, "task": wish.task}))?;
    let count = answer["count"].as_u64();
    let count = count.ok_or_else(|| refusal("It did not answer as a registry does.".into()))?;
    Ok(Taken { source: source.name.clone(), organisation, count })
}

fn sent(wish: &Wish, Taken { source, organisation, count }: Taken) -> Report {
    let (place, list) = match &organisation {
        Some(name) => ("organisation", format!("the list of the organisation {name}")),
        None => ("public", "the public list".to_owned()),
    };
    let message = format!(
        "The request for {} is on {list} at {source}, which has {count} for it. Only the host and \
         the task were sent. {TEACH}",
        wish.site
    );
    let outcome = json!({
        "where": place, "source": source, "organisation": organisation, "count": count,
        "message": message,
    });
    report(wish, outcome)
}

fn report(wish: &Wish, outcome: Value) -> Report {
    let mut json = json!({"ok": true, "site": wish.site, "task": wish.task});
    for (name, value) in outcome.as_object().into_iter().flatten() {
        json[name] = value.clone();
    }
    let shown = text(&json["message"]) + "\n";
    Report::new(json, shown)
}

fn list(home: &Home) -> Result<Report, Failure> {
    let requests = home.kept_requests()?;
    let row = |KeptRequest { site, task, count, latest, .. }: &KeptRequest| {
        vec![site.clone(), task.clone(), count.to_string(), format!("{latest:.0}")]
    };
    let shown = if requests.is_empty() {
        "No request is kept here. Make one with: wield site request URL TASK\n".to_owned()
    } else {
        table::table(&["site", "task", "count", "latest"], requests.iter().map(row))
    };
    Ok(Report::new(json!({"ok": true, "requests": requests}), shown))
}
