//! Sends a home's bridges away, since they would go on writing to it.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use wield_bridge::Client;
use wield_home::Home;

use super::belongings::delete;
use crate::install;

const TIME_TO_LEAVE: Duration = Duration::from_secs(8);
/// A bridge closes its socket, and then logs what was left unanswered.
const TIME_FOR_LAST_LINES: Duration = Duration::from_millis(200);

pub async fn dismiss(home: &Home) -> Result<(), String> {
    let client = Client::new(home.clone());
    let had_any = !client.browsers().await.is_empty();
    // First, or the extension would start another. What will not go is reported later.
    delete(&home.bridge_launcher()).ok();
    // A bridge leaves when someone connects and the record of its installation is gone.
    install::bookkeeping(home).iter().for_each(|path| drop(delete(path)));
    let gone = async {
        while !client.browsers().await.is_empty() {
            sleep(Duration::from_millis(25)).await;
        }
        if had_any {
            sleep(TIME_FOR_LAST_LINES).await;
        }
    };
    let stuck = "A browser still runs Wield's bridge, and must be closed.";
    timeout(TIME_TO_LEAVE, gone).await.map_err(|_| stuck.to_owned())
}
