//! Sources for people. Everything here is safe for a terminal.

use jiff::Timestamp;
use serde_json::Value;
use wield_catalog::Clash;
use wield_catalog::sync::{Moved, Synced};

use crate::render::{list, terminal, text};

/// How many lines of one kind a command prints in passing.
pub const FEW: usize = 10;

pub fn block(source: &Value) -> String {
    lines(source).join("\n  ") + "\n"
}

/// `source` is as `service::sources::describe` gives it.
pub fn lines(source: &Value) -> Vec<String> {
    let said = |name: &str| Some(text(&source[name])).filter(|text| !text.is_empty());
    let joined = |items: &Value| list(items).iter().map(text).collect::<Vec<_>>().join(", ");
    let recipes = count(source["recipes"].as_u64().unwrap_or(0) as usize, "recipe");
    let mut lines = vec![
        format!("{}: {recipes} from {}", text(&source["name"]), text(&source["url"])),
        format!("root key {}", text(&source["fingerprint"])),
    ];
    lines.extend(
        said("organisation")
            .map(|name| format!("member of {name}, with {} private", source["private_recipes"])),
    );
    if source["api_key"].is_object() {
        lines.push(format!("API key with {}", joined(&source["api_key"]["scopes"])));
    }
    let (bound, forbid) = (list(&source["policy"]["instances"]), &source["policy"]["forbid"]);
    lines.extend(bound.iter().take(FEW).map(|instance| {
        let [site, name, url] = ["site", "name", "url"].map(|member| text(&instance[member]));
        format!("binds {site} ({name}) to {url}")
    }));
    if bound.len() > FEW {
        lines.push(format!("binds {} more, which `wield site list` shows", bound.len() - FEW));
    }
    let forbidden = [
        (forbid["writes"] == true).then(|| "writes".to_owned()),
        (forbid["unsigned"] == true).then(|| "unsigned recipes".to_owned()),
        list(&forbid["sites"]).first().map(|_| format!("the sites {}", joined(&forbid["sites"]))),
    ];
    lines.extend(forbidden.into_iter().flatten().map(|what| format!("forbids {what}")));
    let synced = time(&source["synced"]).unwrap_or_else(|| "at an unknown time".to_owned());
    lines.push(match time(&source["expires"]) {
        Some(then) if source["expired"] == true => {
            format!("synced {synced}; EXPIRED {then}, so its writes are refused")
        }
        Some(then) => format!("synced {synced}; expires {then}"),
        None => format!("synced {synced}"),
    });
    lines.extend(said("error").map(|error| format!("the last sync failed: {error}")));
    lines.extend(said("problem"));
    lines
}

pub fn outcome(name: &str, synced: &Synced) -> String {
    if !synced.changed {
        let part = if synced.shut_out.is_some() { " in its public part" } else { "" };
        return format!("{name} has nothing new{part}.\n");
    }
    let mut revoked: Vec<String> =
        synced.revoked.iter().take(FEW).map(|it| it.to_string()).collect();
    if synced.revoked.len() > FEW {
        revoked.push(format!("and {} more", synced.revoked.len() - FEW));
    }
    let news = [
        (synced.fetched > 0, format!("Fetched {}.", count(synced.fetched, "recipe"))),
        (!revoked.is_empty(), format!("Revoked: {}.", revoked.join(", "))),
        (synced.new_bindings, "The instances that its policy binds have changed.".into()),
        (synced.new_rules, "What its policy forbids has changed.".into()),
        (synced.new_keys, "It signs with a new key.".into()),
        (synced.new_root, "Its old root key has endorsed a new one.".into()),
    ];
    let news: Vec<String> =
        news.into_iter().filter_map(|(is_so, it)| is_so.then_some(it)).collect();
    match news.is_empty() {
        true => format!("Synced {name}. Its signed lists are renewed, with no new recipe.\n"),
        false => format!("Synced {name}. {}\n", news.join(" ")),
    }
}

pub fn clashes(clashes: &[Clash], most: usize) -> String {
    let line = |clash: &Clash| format!("Clash: {}\n", terminal::line(&clash.message));
    let mut shown: String = clashes.iter().take(most).map(line).collect();
    if clashes.len() > most {
        shown += &format!("`wield source list` shows {} more.\n", clashes.len() - most);
    }
    shown
}

pub fn moved(moved: &[Moved]) -> String {
    let line = |Moved { id, holder, .. }: &Moved| format!("{id} now comes from {holder}.\n");
    let mut shown: String = moved.iter().take(FEW).map(line).collect();
    if moved.len() > FEW {
        shown += &format!("{} more changed hands.\n", moved.len() - FEW);
    }
    terminal::escape(&shown)
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn time(value: &Value) -> Option<String> {
    let time: Timestamp = value.as_str()?.parse().ok()?;
    Some(
        time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string(),
    )
}
