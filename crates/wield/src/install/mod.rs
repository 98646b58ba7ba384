//! Sets the home up, and upgrades it. Every command that needs it does so by itself.

mod extension;
mod host;
mod kept;
mod place;
mod record;
mod release;
mod shell;
mod upgrade;

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use wield_catalog::own;
use wield_home::{Home, HomeLock, TrustFile};
use wield_recipe::{ErrorCode, Failure};
use wield_trust::SigningKey;

use crate::{embedded, teach};
pub use extension::paths as extension_paths;
pub use host::for_bridge;
pub use place::{is_on_path, lasting_program, program};
use record::{Record, Stage};
use release::Release;
pub use shell::{shell_quote, shell_word};
pub use upgrade::{catch_up, catch_up_beside, describe, version, version_notice};

/// Writes what is missing or outdated. Cached recipes and extension files that were changed stay
/// as they are, to be refused and reported. So does all that a newer program has written.
pub fn ensure(home: &Home) -> Result<SigningKey, Failure> {
    install(home, if Home::of_native_host().is_some() { Aim::Serve } else { Aim::Ensure })
}

/// Like [`ensure`], and puts changed files back too. Among builds of one version, this one wins.
pub fn restore(home: &Home) -> Result<SigningKey, Failure> {
    install(home, Aim::Restore)
}

/// Like [`restore`], also over a newer version.
pub fn downgrade(home: &Home) -> Result<SigningKey, Failure> {
    install(home, Aim::Downgrade)
}

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    /// A bridge upgrades only as it starts, or one that outlives a downgrade would undo that.
    Serve,
    Ensure,
    Restore,
    Downgrade,
}

impl Aim {
    fn restores(self) -> bool {
        matches!(self, Self::Restore | Self::Downgrade)
    }
}

/// The extension's files that are not as this program wrote them. It cannot judge another's.
pub fn changed_extension_files(home: &Home) -> Vec<&'static Path> {
    if version_notice(home).is_some() { Vec::new() } else { extension::changed_files(home) }
}

/// The files that are there to keep track of upgrades.
pub fn bookkeeping(home: &Home) -> Vec<PathBuf> {
    let mut paths = wield_bridge::handover_notes(home);
    paths.extend(Record::read(home).map(|_| Record::path(home)));
    paths.extend(Some(home.in_use_path()).filter(|it| it.metadata().is_ok_and(|it| it.len() == 0)));
    paths
}

fn install(home: &Home, aim: Aim) -> Result<SigningKey, Failure> {
    if Home::of_native_host().is_some() && !home.bridge_launcher().exists() {
        let message = "Wield has been removed from this computer. The person runs `wield setup`.";
        return Err(Failure::new(ErrorCode::SetupFailed, message));
    }
    let lock = home.lock()?;
    let key = home.signing_key(&lock)?;
    let trusted = home.trust_file().ok().map(|(file, _)| file.keys);
    let is_trusted = trusted.as_ref() == Some(&TrustFile::keys_of(&key));
    // The extension has trusted these until now, so what they signed is what the person confirmed.
    if let Some(keys) = trusted.filter(|_| !is_trusted) {
        own::carry_over(home, &keys, &key, &lock)?;
    }
    teach::traces::sweep(home);

    let installer = Installer { home, key: &key, lock: &lock, aim };
    let unfinished = match installer.standing(Record::load(home)?)? {
        Standing::Outranked if is_trusted => return Ok(key),
        Standing::Outranked => None,
        Standing::Installed(record) => installer.mend(record).map(|()| None)?,
        Standing::Due(record) => Some(installer.upgrade(record)),
    };
    if aim == Aim::Downgrade && home.has_newer_trust_file() {
        std::fs::remove_file(home.trust_path()).ok();
    }
    let renewed = home.renew_trust_file(&key, &lock);
    drop(lock);
    if let Some(upgraded) = unfinished {
        // A bridge only ever finishes an upgrade of which the others know.
        if Home::of_native_host().is_none() {
            wield_bridge::rouse(home);
        }
        upgraded?;
    }
    renewed.map(|_| key)
}

/// Of this program, beside what the home holds.
enum Standing {
    Outranked,
    Installed(Record),
    Due(Record),
}

struct Installer<'a> {
    home: &'a Home,
    key: &'a SigningKey,
    lock: &'a HomeLock,
    aim: Aim,
}

impl Installer<'_> {
    fn standing(&self, found: Option<Record>) -> Result<Standing, Failure> {
        let mut this = Release::of_this_program();
        let Some(record) = found else {
            return Ok(Standing::Due(Record::succeeding(None, this)));
        };
        let release = match (this.compare(&record.release), self.aim) {
            (Ordering::Equal, _) if record.stage == Stage::Whole => {
                return Ok(Standing::Installed(record));
            }
            (Ordering::Equal, _) => return Ok(Standing::Due(record)),
            (Ordering::Greater, Aim::Serve) => return Ok(Standing::Outranked),
            // The person's choice has to outrank every build that exists so far.
            (Ordering::Less, aim) if aim.restores() && this.version == record.release.version => {
                this.built = Timestamp::now().max(record.release.built);
                this
            }
            (Ordering::Greater, _) | (Ordering::Less, Aim::Downgrade) => this,
            (Ordering::Less, Aim::Restore)
                if !extension::has_build(self.home, &record.extension) =>
            {
                return Err(newer_must_restore(self.home));
            }
            (Ordering::Less, _) => return Ok(Standing::Outranked),
        };
        Ok(Standing::Due(Record::succeeding(Some(record), release)))
    }

    /// The program goes first, so that the browser's next bridge can finish what is left.
    fn upgrade(&self, mut record: Record) -> Result<(), Failure> {
        let Self { home, lock, .. } = *self;
        if !kept::is_whole(home, record.program_bytes) {
            record.program_bytes = kept::put(home)?;
        }
        let Some(_no_run) = home.in_use()?.exclude_now() else { return record.save(home, lock) };
        record.stage = Stage::Writing;
        record.save(home, lock)?;
        self.write_catalog()?;
        record.extension = extension::write(home)?;
        record.stage = Stage::Whole;
        record.save(home, lock)
    }

    /// Every start comes here, so as long as nothing is missing it reads none of the embedded files.
    fn mend(&self, mut record: Record) -> Result<(), Failure> {
        let Self { home, key, lock, aim } = *self;
        let restores = aim.restores();
        if restores || !kept::is_whole(home, record.program_bytes) {
            record.program_bytes = kept::put(home)?;
            record.save(home, lock)?;
        }
        if restores || !wield_catalog::is_built_in_installed(home, key) {
            self.write_catalog()?;
        }
        if restores || !extension::has_build(home, &record.extension) {
            record.extension = extension::write(home)?;
            record.save(home, lock)?;
        }
        Ok(())
    }

    fn write_catalog(&self) -> Result<(), Failure> {
        wield_catalog::install_built_in(self.home, self.key, &embedded::recipes(), &[], self.lock)
    }
}

fn newer_must_restore(home: &Home) -> Failure {
    let message = format!(
        "The extension's folder is incomplete, and it is a newer Wield's. Run: {} setup",
        shell_word(&home.program().to_string_lossy())
    );
    Failure::new(ErrorCode::SetupFailed, message)
}
