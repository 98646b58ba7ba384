//! What Wield keeps on disk for one person: its key, bound sites, the extension's trust and logs.
//!
//! [`Home`] names every path. Each stored file carries a `format` number, is written whole or not
//! at all, and is open to its owner alone. `docs/architecture.md` lists the files.

mod access;
pub mod bulk;
pub mod env;
pub mod files;
mod holders;
mod in_use;
mod key;
pub mod log;
mod pins;
mod requests;
mod sites;
mod sources;
mod sync_state;
mod trust_file;
mod under_way;

use std::env::consts::EXE_SUFFIX;
use std::fs::File;
use std::path::{Path, PathBuf};

use wield_recipe::{ErrorCode, Failure};
use wield_trust::Signed;

pub use access::{Access, ApiKey};
pub use holders::{Holder, Holders};
pub use in_use::InUse;
pub use pins::Pin;
pub use requests::KeptRequest;
pub use sources::{Source, SourceFiles};
pub use sync_state::{SyncLock, SyncState, Validator, Validators};
pub use trust_file::TrustFile;
pub use under_way::UnderWay;

const NATIVE_HOST: &str = "bridge";

#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
}

/// While this lives, no other process changes the home.
#[derive(Debug)]
pub struct HomeLock {
    _file: File,
}

impl Home {
    /// `WIELD_HOME`, or the platform's folder for a program's data.
    pub fn locate() -> Result<Self, Failure> {
        if let Some(home) = Self::of_native_host() {
            return Ok(home);
        }
        let root = env::path(env::HOME).or_else(Self::usual_root).ok_or_else(|| {
            let message =
                format!("This account has no home folder. Set {} to a folder.", env::HOME);
            Failure::new(ErrorCode::SetupFailed, message)
        })?;
        Self::at(&root)
    }

    /// If this program was started as a home's [`Self::bridge_launcher`]. A native host's manifest
    /// can pass neither arguments nor variables, so its place is all that it has to go by.
    pub fn of_native_host() -> Option<Self> {
        let called = PathBuf::from(std::env::args_os().next()?);
        if called.file_stem()? != NATIVE_HOST {
            return None;
        }
        if let Some(root) = env::path(env::BROWSER_HOME).filter(|_| cfg!(windows)) {
            return Some(Self { root });
        }
        let program = if called.is_absolute() { called } else { std::env::current_exe().ok()? };
        let folder = program.parent().filter(|folder| folder.ends_with("bin"))?;
        Some(Self { root: folder.parent()?.to_owned() })
    }

    pub fn at(root: &Path) -> Result<Self, Failure> {
        let root =
            std::path::absolute(root).map_err(|error| files::failed("find", root, &error))?;
        Ok(Self { root })
    }

    fn usual_root() -> Option<PathBuf> {
        // On Windows, not the folder that roams: keys and programs belong to one computer.
        Some(dirs::data_local_dir()?.join("wield"))
    }

    /// Whether a program with a bare environment, as AI apps give their servers, finds this home.
    pub fn is_usual(&self) -> bool {
        let bare = match cfg!(target_os = "linux") {
            true => dirs::home_dir().map(|person| person.join(".local/share/wield")),
            false => Self::usual_root(),
        };
        bare.as_ref() == Some(&self.root)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn extension_dir(&self) -> PathBuf {
        self.root.join("extension")
    }

    /// The home's own copy of the newest program that has run in it.
    pub fn program(&self) -> PathBuf {
        self.root.join("bin").join(format!("wield{EXE_SUFFIX}"))
    }

    /// The same, under the name that makes it the native messaging host.
    pub fn bridge_launcher(&self) -> PathBuf {
        self.root.join("bin").join(format!("{NATIVE_HOST}{EXE_SUFFIX}"))
    }

    pub fn socket_dir(&self) -> PathBuf {
        self.root.join("run")
    }

    pub fn browser_profile(&self) -> PathBuf {
        self.root.join("browser")
    }

    /// The catalog that this install signed itself.
    pub fn local_cache(&self) -> PathBuf {
        self.root.join("cache/local")
    }

    pub fn local_index(&self) -> PathBuf {
        self.local_cache().join("index.json")
    }

    /// It is made from the recipes, and may be deleted at any time.
    pub fn search_cache(&self) -> PathBuf {
        self.root.join("cache/search")
    }

    /// The recipes that the person has confirmed.
    pub fn own_recipes(&self) -> PathBuf {
        self.root.join("own")
    }

    pub fn traces(&self) -> PathBuf {
        self.root.join("traces")
    }

    /// Apart from the traces, so that passing that folder on gives nothing away.
    pub fn side_files(&self) -> PathBuf {
        self.root.join("side")
    }

    pub fn lock(&self) -> Result<HomeLock, Failure> {
        files::create_dir(&self.root)?;
        let path = self.root.join("lock");
        let file = files::open_to_append(&path).and_then(|file| file.lock().map(|()| file));
        Ok(HomeLock { _file: file.map_err(|error| files::failed("lock", &path, &error))? })
    }
}

/// A file and the `.sig` beside it. Whatever is missing reads as empty, which no key vouches for.
pub fn read_signed(path: &Path) -> Signed {
    let read = |path: &Path| std::fs::read_to_string(path).unwrap_or_default();
    Signed { body: read(path), signature: read(&signature_path(path)) }
}

pub fn write_signed(path: &Path, signed: &Signed) -> Result<(), Failure> {
    files::write(path, signed.body.as_bytes())?;
    files::write(&signature_path(path), format!("{}\n", signed.signature).as_bytes())
}

/// Changes whenever the file or its `.sig` does.
pub fn signed_stamp(path: &Path) -> [files::Stamp; 2] {
    [files::Stamp::of(path), files::Stamp::of(&signature_path(path))]
}

fn signature_path(path: &Path) -> PathBuf {
    path.with_added_extension("sig")
}
