use std::time::Duration;

use clap::Args;
use jiff::{Span, SpanRelativeTo};
use serde_json::json;
use wield_recipe::Failure;
use wield_registry::http::{Limits, Listener, Server};
use wield_registry::{Place, Registry};

use super::check::{self, CheckerArgs, Every};
use crate::embedded;
use crate::progress::Progress;
use crate::report::{Report, say};
use crate::signals::stop_requested;

#[derive(Debug, Args)]
pub struct ServeArgs {
    /// Port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8740")]
    listen: String,
    /// On first use, leave the built-in catalog out
    #[arg(long)]
    empty: bool,
    /// How long a signed index or policy holds. It is remembered [default: 30d]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    lifetime: Option<Duration>,
    /// Submissions, site requests and forms that one address may send in a minute
    #[arg(long, value_name = "N", default_value_t = 60)]
    limit_changes: u32,
    /// Other requests that one address may send in a minute. Signed reads are not counted
    #[arg(long, value_name = "N", default_value_t = 6000)]
    limit_requests: u32,
    /// How many of your own proxies stand before it, each adding to X-Forwarded-For
    #[arg(long, value_name = "N", default_value_t = 0)]
    proxies: usize,
    /// How often each public read that needs no login is run from here, or `off`
    #[arg(long, value_name = "TIME", value_parser = check::every, default_value = "24h")]
    check_every: Every,
    #[command(flatten)]
    checker: CheckerArgs,
}

pub async fn serve(place: Place, args: ServeArgs, as_json: bool) -> Result<Report, Failure> {
    let stop = stop_requested();
    let listener = Listener::bind(&args.listen).await?;
    let url = format!("http://{}", listener.address);
    let catalog = if args.empty { Vec::new() } else { embedded::recipes() };
    let progress = Progress::start("Opening the registry");
    let registry = Registry::open_or_found(place, &catalog).await?;
    if let Some(lifetime) = args.lifetime {
        registry.set_lifetime(lifetime).await?;
    }
    let fingerprint = registry.key_list().await?.root.fingerprint();
    let ServeArgs { limit_changes: open_changes, limit_requests: requests, proxies, .. } = args;
    let limits = Limits { open_changes, requests, proxies };
    let checks = args.check_every.0.map(|every| (args.checker.checker(&registry), every));
    let mut server = Server::new(registry, listener, limits).await?;
    drop(progress);
    server.warnings.extend(check::proxy_warning().filter(|_| checks.is_some()));
    server.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    say(&if as_json {
        json!({"ok": true, "url": url, "fingerprint": fingerprint}).to_string()
    } else {
        format!(
            "The registry runs until you press Ctrl-C. Its pages are at {url}. To use it:\n\
             wield source add {url} --key {fingerprint}"
        )
    });
    server.run(checks, stop).await;
    Ok(Report::silent())
}

/// Such as `90s`, `12h` or `30d`.
pub(super) fn duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(3650 * 24 * 3600);
    let span = text.trim().parse::<Span>().ok();
    let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let fits = |time: &Duration| (Duration::from_millis(100)..=LONGEST).contains(time);
    (signed.and_then(|signed| Duration::try_from(signed).ok()).filter(fits))
        .ok_or_else(|| "give a time between 100ms and 3650d, such as 12h".into())
}
