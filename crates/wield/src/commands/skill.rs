//! `wield skill`: the file that teaches an agent the command line.

use std::path::Path;

use serde_json::json;
use wield_recipe::Failure;

use super::build::write_file;
use crate::render::terminal;
use crate::report::Report;

const SKILL: &str = include_str!(concat!(env!("WIELD_SKILLS_DIR"), "/wield/SKILL.md"));

pub fn skill(skills_folder: Option<&Path>) -> Result<Report, Failure> {
    let Some(folder) = skills_folder else {
        return Ok(Report::new(json!({"ok": true, "skill": SKILL}), SKILL.to_owned()));
    };
    // The format wants the folder named as the skill is.
    let file = folder.join("wield").join("SKILL.md");
    let mut shown = format!("Wrote {}\n", file.display());
    let mut json = json!({"ok": true, "file": file.to_string_lossy()});
    if let Some(earlier) = std::fs::read(&file).ok().filter(|text| text != SKILL.as_bytes()) {
        // The person may have added notes of their own.
        let backup = file.with_extension("md.bak");
        write_file(&backup, earlier)?;
        shown += &format!("The earlier text is in {}\n", backup.display());
        json["backup"] = backup.to_string_lossy().into();
    }
    write_file(&file, SKILL)?;
    Ok(Report::new(json, terminal::escape(&shown)))
}
