use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use wield_home::env;
use wield_recipe::{ErrorCode, Failure, Origin, RecipeId};

use crate::cli::NewArgs;
use crate::install::shell_quote;
use crate::render::terminal;
use crate::report::Report;

pub fn new(NewArgs { id, out }: NewArgs) -> Result<Report, Failure> {
    let folder = env::path(env::RECIPES_DIR).unwrap_or_default();
    let path: PathBuf = out.unwrap_or_else(|| folder.join(format!("{id}.json")));
    let site = id.site();
    let origin = format!("https://{site}").parse::<Origin>().ok().filter(|_| site.contains('.'));
    create(&path, &starter(&id, origin.as_ref())).map_err(|error| {
        let advice = match error.kind() {
            ErrorKind::AlreadyExists => "It was left as it is. Choose another name, or --out FILE.",
            _ => "Choose another place with --out FILE.",
        };
        Failure::new(
            ErrorCode::SetupFailed,
            format!("Cannot write {}: {error}. {advice}", path.display()),
        )
    })?;
    let file =
        String::from_utf8_lossy(&shell_quote(path.as_os_str().as_encoded_bytes())).into_owned();
    let address = if origin.is_some() { "" } else { " --url URL" };
    let shown = format!(
        "Wrote {file}.\nNext: put in the request that the site's own page makes, then:\n  \
         wield lint {file}\n  wield dev run {file}{address}\n"
    );
    Ok(Report::new(
        json!({"ok": true, "id": id, "file": path.to_string_lossy()}),
        terminal::escape(&shown),
    ))
}

/// An id holds nothing that JSON would have to escape.
fn starter(id: &RecipeId, origin: Option<&Origin>) -> String {
    let site = id.site();
    let place = match origin {
        Some(origin) => format!("\"origin\": \"{origin}\",\n    \"origins\": [\"{origin}\"]"),
        None => "\"instance\": true".to_owned(),
    };
    let mut task = id.as_str()[site.len() + 1..].replace(['-', '_'], " ");
    task[..1].make_ascii_uppercase();
    include_str!("starter.json").replace("$ID", id.as_str()).replace("$TASK", &task).replace(
        "$SITE",
        &format!("{{\n    \"id\": \"{site}\",\n    \"name\": \"{site}\",\n    {place}\n  }}"),
    )
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::File::create_new(path)?.write_all(text.as_bytes())
}
