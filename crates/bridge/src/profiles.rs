//! Chooses among the connected browser profiles.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::timeout;
use wield_home::{Home, Pin};
use wield_recipe::format::Effect;
use wield_recipe::{ErrorCode, Failure, Instance};
use wield_trust::Binding;

use crate::call_error::{STUCK, not_connected};
use crate::connection::{Connection, OpenError};
use crate::{CallError, Job, socket};

const HANDSHAKE_TIME: Duration = Duration::from_secs(1);

pub(crate) enum Choice {
    /// The one that connected last.
    Any,
    /// There must be no other, since it is for a write.
    Only {
        site: String,
    },
    Pinned(Pin),
    /// The one in which the run began.
    Same(String),
}

pub(crate) struct Profiles {
    home: Home,
    open: Mutex<Vec<Arc<Connection>>>,
}

impl Choice {
    pub fn for_job(home: &Home, job: &Job, effect: Effect) -> Result<Self, Failure> {
        let own_site = job.recipe.split('/').next().unwrap_or_default();
        let (bound_as, name) = job.instance.as_deref().map(Instance::split_name).unzip();
        let site = bound_as.flatten().unwrap_or(own_site);
        // The person may have pinned an instance before its name came to need its source.
        let pin = match home.pin_of(site, name)? {
            Some(pin) if pin.name.is_some() => Some(pin),
            _ => home.pin_of(site, name.map(Binding::plain_name))?,
        };
        // On compatible software that has no pin, that of the recipe's whole site holds.
        let pin =
            if pin.is_none() && site != own_site { home.pin_of(own_site, None)? } else { pin };
        Ok(match (pin, effect) {
            (Some(pin), _) => Self::Pinned(pin),
            (None, Effect::Read) => Self::Any,
            (None, Effect::Write) => Self::Only { site: site.to_owned() },
        })
    }

    fn profile(&self) -> Option<&str> {
        match self {
            Self::Pinned(Pin { profile, .. }) | Self::Same(profile) => Some(profile),
            Self::Any | Self::Only { .. } => None,
        }
    }
}

impl Profiles {
    pub fn new(home: Home) -> Self {
        Self { home, open: Mutex::default() }
    }

    pub async fn connect(&self, choice: &Choice) -> Result<Arc<Connection>, CallError> {
        let (mut fitting, mut trouble) = (Vec::new(), None);
        let paths: Vec<PathBuf> = socket::list(&self.home);
        for path in &paths {
            match self.open(path).await {
                Ok(Some(open)) if matches!(choice, Choice::Any) => return Ok(open),
                Ok(open) => fitting.extend(
                    open.filter(|open| choice.profile().is_none_or(|id| id == open.profile)),
                ),
                Err(error) => trouble = Some(error),
            }
        }
        match (choice, fitting.as_slice(), trouble) {
            // The one that does not answer may be the one that the person means.
            (Choice::Only { .. }, _, Some(error)) | (_, [], Some(error)) => Err(error),
            (_, [only], _) => Ok(Arc::clone(only)),
            (Choice::Pinned(pin), [], _) => Err(pinned_is_absent(pin).into()),
            (_, [], _) => Err(CallError::NoBrowser),
            (Choice::Only { site }, several, _) => Err(unpinned(site, several).into()),
            _ => Err(not_connected(
                "Two connected browser profiles have the same id, as copies of one folder do. The \
                 person closes one.",
            )
            .into()),
        }
    }

    /// `None` if no bridge is behind the socket.
    async fn open(&self, path: &Path) -> Result<Option<Arc<Connection>>, CallError> {
        let mut open = self.open.lock().await;
        open.retain(|connection| connection.is_open());
        if let Some(connection) = open.iter().find(|connection| connection.path == path) {
            return Ok(Some(Arc::clone(connection)));
        }
        match timeout(HANDSHAKE_TIME, Connection::open(path)).await {
            Ok(Ok(connection)) => {
                open.push(Arc::new(connection));
                Ok(open.last().cloned())
            }
            Ok(Err(OpenError::Unreachable)) => Ok(None),
            Ok(Err(OpenError::Protocol(theirs))) => Err(CallError::Protocol(theirs)),
            Err(_) => Err(not_connected(STUCK).into()),
        }
    }
}

fn pinned_is_absent(Pin { site, name, profile }: &Pin) -> Failure {
    let name = name.as_ref().map_or(String::new(), |name| format!(" --name {name}"));
    not_connected(format!(
        "{site} is pinned to the browser profile {profile}, which is not connected. The person \
         opens it, or runs: wield site unpin {site}{name}"
    ))
}

fn unpinned(site: &str, connected: &[Arc<Connection>]) -> Failure {
    let ids: Vec<&str> = connected.iter().map(|one| one.profile.as_str()).collect();
    let message = format!(
        "Several browser profiles are connected ({}), and a write never goes to one picked by \
         chance. Nothing was sent. The person clicks Wield's toolbar button in the right one to \
         see its id, and runs: wield site pin {site} ID",
        ids.join(", ")
    );
    Failure::new(ErrorCode::WriteDenied, message)
}
