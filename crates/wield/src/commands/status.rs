use serde_json::Value;
use wield_recipe::Failure;

use super::source::summary;
use crate::render::{list, text};
use crate::report::Report;
use crate::service::Service;

pub async fn status() -> Result<Report, Failure> {
    let status = Service::open()?.status().await?;
    let mut shown = format!("Wield {}, in {}\n", text(&status["version"]), text(&status["home"]));
    let mut section =
        |title: &str, items: &Value, none: &str, describe: &dyn Fn(&Value) -> String| {
            let mut lines: Vec<String> = list(items).iter().map(describe).collect();
            if lines.is_empty() && !none.is_empty() {
                lines.push(none.to_owned());
            }
            for (position, line) in lines.iter().enumerate() {
                shown += &format!("{:12}{line}\n", if position == 0 { title } else { "" });
            }
        };
    if let Some(notice) = status["installed"].get("notice") {
        section("Version", &Value::Null, &text(notice), &text);
    }
    let browser = &status["browser"];
    section("Browser", &browser["profiles"], &text(&browser["fix"]), &|profile| {
        let state = if profile["paused"] == true { "paused in its popup" } else { "connected" };
        let state = profile.get("problem").map_or(state.to_owned(), text);
        match text(&profile["id"]).as_str() {
            "" => format!("{}: {state}", text(&profile["name"])),
            id => format!("{}, profile {id}: {state}", text(&profile["name"])),
        }
    });
    section("Signatures", &status["keys"], "", &|key| {
        let scopes: Vec<String> = list(&key["scopes"]).iter().map(text).collect();
        let of = key.get("source").map_or(String::new(), |name| format!(" of {}", text(name)));
        format!("enforced; trusts key {}{of} for {}", text(&key["id"]), scopes.join(" and "))
    });
    section("Recipes", &status["sources"], "", &|source| match source.get("url") {
        None => format!("{} {}, signed", source["recipes"], text(&source["name"])),
        Some(_) => summary::lines(source).join(&format!("\n{:14}", "")),
    });
    section("Clashes", &status["clashes"], "", &|clash| text(&clash["message"]));
    if let Some(more) = status.get("more_clashes") {
        section("", &Value::Null, &format!("`wield source list` shows {more} more."), &text);
    }
    section("Your own", &status["own_recipes"], "", &|recipe| {
        format!("{}, version {}, signed", text(&recipe["id"]), recipe["version"])
    });
    section("Unsigned", &status["unsigned_recipes"], "none", &|recipe| {
        format!("{}, from {}", text(&recipe["id"]), text(&recipe["file"]))
    });
    section("Broken", &status["problems"], "", &|problem| {
        format!("{}: {}", text(&problem["file"]), text(&problem["message"]))
    });
    section("Sites", &status["instances"], "none bound", &|instance| {
        let [site, name, url] = ["site", "name", "url"].map(|member| text(&instance[member]));
        let by =
            instance.get("source").map(|source| format!(", by the policy of {}", text(source)));
        let served: Vec<String> = list(&instance["also_serves"]).iter().map(text).collect();
        let also = (!served.is_empty())
            .then(|| format!("; also for the recipes of {}", served.join(", ")));
        format!("{site} ({name}) at {url}{}{}", by.unwrap_or_default(), also.unwrap_or_default())
    });
    section("Pins", &status["pins"], "", &|pin| {
        let name = pin.get("name").map_or(String::new(), |name| format!(" ({})", text(name)));
        format!("{}{name} runs in profile {}", text(&pin["site"]), text(&pin["profile"]))
    });
    section("Pacing", &status["pacing"]["sites"], "no requests within the hour", &|site| {
        format!("{} in profile {}: {}", text(&site["origin"]), text(&site["profile"]), pace(site))
    });
    Ok(Report::new(status, shown))
}

fn pace(site: &Value) -> String {
    let budget = &site["budget"];
    match site.get("retry_after_seconds") {
        _ if site["enabled"] == false => "switched off in the popup".to_owned(),
        Some(seconds) => format!("the site asked for a pause; {seconds} seconds are left"),
        None if budget.is_null() => "no budget used".to_owned(),
        None => format!(
            "{} of {} requests left ({})",
            budget["remaining"],
            budget["requests"],
            text(&budget["pacing"])
        ),
    }
}
