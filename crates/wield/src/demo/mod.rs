//! `wield demo`: one run through the real chain, in a home and a profile that are thrown away.

pub mod shop;

use std::fs::File;
use std::io::IsTerminal;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::time::timeout;
use wield_home::{Home, files};
use wield_recipe::{ErrorCode, Failure, Instance};

use crate::cli::usage;
use crate::launch::{self, Launch, RunningBrowser};
use crate::mcp::client::McpClient;
use crate::progress::Progress;
use crate::render::{self, terminal, text};
use crate::report::{Report, failure_json, say};
use crate::{embedded, install, mcp, signals};
use shop::Shop;

const SENTENCE: &str = "find my coffee orders in the demo shop";
const START_TIME: Duration = Duration::from_secs(45);

/// The throwaway browser has no business with the network or the person's keyring.
const QUIET_FLAGS: [&str; 7] = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--password-store=basic",
    "--use-mock-keychain",
];

pub async fn show(wants_write: bool, as_json: bool) -> Result<Report, Failure> {
    if wants_write && !launch::has_display() {
        return Err(usage("A write needs a display for the Allow window. Leave --write out."));
    }
    let is_watched = launch::has_display() && std::io::stdout().is_terminal() && !as_json;
    let stop = signals::stop_requested();
    let narrate = |line: &str| {
        if !as_json {
            say(line);
        }
    };
    let folder = tempfile::Builder::new().prefix("wield-demo-").tempdir();
    let folder =
        folder.map_err(|error| files::failed("write to", &std::env::temp_dir(), &error))?;
    let shop = Shop::open().await?;
    let home = set_up(folder.path(), &shop)?;
    narrate(&format!("1. A small shop is open on this computer, at {}", shop.url()));

    let starting = Progress::start("Starting a browser");
    let messages = folder.path().join("browser.log");
    let mut browser = Launch {
        home: &home,
        profile: &home.browser_profile(),
        headless: !launch::has_display(),
        is_scripted: true,
        flags: QUIET_FLAGS.into_iter().map(Into::into).chain([shop.login_url().into()]).collect(),
        messages: File::create(&messages)
            .map_err(|e| files::failed("write", &messages, &e))?
            .into(),
    }
    .start()
    .await?;
    let whole = async {
        let name = wait_for_login(&mut browser, &shop, &messages).await?;
        drop(starting);
        narrate(&format!(
            "2. {name} is logged in to it, in a throwaway profile with Wield's extension"
        ));
        act_as_agent(&home, (wants_write || is_watched).then_some(&shop), narrate).await
    };
    let outcome = tokio::select! {
        outcome = whole => outcome,
        () = stop => Err(Failure::new(ErrorCode::Cancelled, "The demo was stopped.")),
    };
    browser.stop().await;
    outcome
}

fn set_up(root: &Path, shop: &Shop) -> Result<Home, Failure> {
    let home = Home::at(root)?;
    let key = install::ensure(&home)?;
    let lock = home.lock()?;
    let own = [shop::SEARCH_ORDERS, shop::SEARCH_PRODUCTS, shop::ADD_TO_BASKET];
    wield_catalog::install_built_in(&home, &key, &embedded::recipes(), &own, &lock)?;
    home.save_instances(vec![shop.instance(Instance::DEFAULT_NAME)], &lock)?;
    home.renew_trust_file(&key, &lock)?;
    Ok(home)
}

/// Gives the browser's name.
async fn wait_for_login(
    browser: &mut RunningBrowser,
    shop: &Shop,
    messages: &Path,
) -> Result<String, Failure> {
    let ready = async {
        let status = browser.connected().await.ok()?;
        shop.logged_in().await;
        Some(status.name)
    };
    timeout(START_TIME, ready).await.ok().flatten().ok_or_else(|| {
        let messages = std::fs::read_to_string(messages).unwrap_or_default();
        let last = messages.lines().last().map_or(String::new(), |line| format!(" It said: {line}"));
        launch::failure(format!(
            "The browser did not connect. One from Snap or Flatpak cannot, nor one whose sandbox the \
             system forbids; set {} to another.{last}",
            wield_home::env::BROWSER
        ))
    })
}

/// With `shop`, it goes on to a write.
async fn act_as_agent(
    home: &Home,
    shop: Option<&Shop>,
    narrate: impl Fn(&str),
) -> Result<Report, Failure> {
    let agent = McpClient::start(home, "wield-demo").await?;
    let found = agent.call(mcp::FIND, json!({"query": SENTENCE})).await?;
    let best = &found["matches"][0];
    narrate(&format!("3. An agent asks over MCP: find_recipe(\"{SENTENCE}\")"));
    narrate(&format!("   Best match: {}, \"{}\"", text(&best["id"]), text(&best["task"])));

    let params = json!({"query": "coffee"});
    narrate(&format!("4. It calls run with {params}. The extension checks the signature,"));
    let started = Instant::now();
    let result = agent.call(mcp::RUN, json!({"recipe": best["id"], "params": params})).await?;
    narrate(&format!(
        "   and the shop's own tab sends the requests. That took {} ms.\n",
        started.elapsed().as_millis()
    ));

    narrate(&render::table::output(&result["output"]));
    let mut json =
        json!({"ok": true, "query": SENTENCE, "matches": found["matches"], "result": result});
    if let Some(shop) = shop {
        json["write"] = write(&agent, &narrate).await?;
        json["basket"] = shop.basket();
    }

    let (logs, logs_text) = render::logs::both(home, 20)?;
    json["logs"] = logs;
    Ok(Report::new(json, format!("{logs_text}\n{}", terminal::escape(&next_steps()))))
}

/// Allowed or denied, it has shown what it is there to show.
async fn write(agent: &McpClient, narrate: impl Fn(&str)) -> Result<Value, Failure> {
    narrate("5. The agent wants to put coffee filters into the basket. That is a write,");
    narrate("   so it waits for you. Press Allow or Deny in Wield's window.");
    let params = json!({"product": "filters", "count": 2});
    let call = json!({"recipe": shop::ADD_TO_BASKET_ID, "params": params});
    loop {
        match agent.call(mcp::RUN, call.clone()).await {
            Err(failure) if failure.code == ErrorCode::Pending => {}
            Err(failure) if failure.code == ErrorCode::WriteDenied => {
                narrate("   Denied. The shop got no write, and the agent got `write_denied`.\n");
                return Ok(failure_json(&failure));
            }
            Err(failure) => return Err(failure),
            Ok(result) => {
                narrate("   Allowed. The extension sent what you saw, and nothing else.\n");
                narrate(&render::table::output(&result["output"]));
                return Ok(result);
            }
        }
    }
}

fn next_steps() -> String {
    let wield = install::program().ok().filter(|_| !install::is_on_path()).and_then(|program| {
        let here = std::env::current_dir().ok()?;
        let near = program.strip_prefix(here).map(|rest| Path::new(".").join(rest));
        let quoted = install::shell_quote(near.unwrap_or(program).as_os_str().as_encoded_bytes());
        String::from_utf8(quoted).ok()
    });
    let wield = wield.as_deref().unwrap_or("wield");
    format!(
        "Next, with your own browser and sites:\n  \
         {wield} setup                 connects your browser and AI app\n  \
         {wield} site add gitea URL    tells Wield where your Gitea is\n  \
         {wield} run gitea/search-issues query=tomato\n"
    )
}
