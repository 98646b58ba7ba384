//! On Windows a browser finds the bridge by the registry, which all of a user's profiles share.

use std::path::Path;

use wield_bridge::browsers::{self, Computer, KNOWN, Leads, Os, Signpost};
use wield_home::Home;
use wield_recipe::Failure;

/// Takes a throwaway home's key out again when dropped.
pub struct Registration {
    computer: Computer,
    signpost: Signpost,
    home: Home,
    is_throwaway: bool,
}

impl Registration {
    /// Another home's key stays, and its host serves the home that `env::BROWSER_HOME` names.
    pub fn of(program: &Path, home: &Home, is_throwaway: bool) -> Result<Option<Self>, Failure> {
        let Some(computer) = Computer::this().filter(|it| it.os == Os::Windows) else {
            return Ok(None);
        };
        let Some(signpost) = read_by(program, &computer) else { return Ok(None) };
        match signpost.leads(&computer, home) {
            Leads::Here => Ok(None),
            Leads::Elsewhere(host) if host.is_file() => Ok(None),
            _ => {
                signpost.write(&computer, home)?;
                Ok(Some(Self { computer, signpost, home: home.clone(), is_throwaway }))
            }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // `wield setup` may have written its own meanwhile.
        if self.is_throwaway && self.signpost.leads(&self.computer, &self.home) == Leads::Here {
            self.signpost.remove(&self.computer).ok();
        }
    }
}

/// A build of Chromium that has no key of its own reads Chrome's.
fn read_by(program: &Path, computer: &Computer) -> Option<Signpost> {
    let mut found = browsers::find_on(computer).into_iter();
    let known = found.find(|it| it.program.as_deref() == Some(program)).map(|it| it.kind);
    known.or_else(|| KNOWN.iter().find(|kind| kind.id == "chrome"))?.signposts(computer).pop()
}
