//! Stored traces, and the side files that stay on this computer.

use std::path::{Path, PathBuf};
use std::time::Duration;

use wield_builder::{SideFile, Stripped, Trace};
use wield_home::{Home, files};
use wield_recipe::{ErrorCode, Failure};

const SIDE_FILE_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

pub fn trace_path(home: &Home, id: &str) -> PathBuf {
    file_in(&home.traces(), id)
}

pub fn side_path(home: &Home, id: &str) -> PathBuf {
    file_in(&home.side_files(), id)
}

/// An id comes from a file that anyone may have written.
fn file_in(folder: &Path, id: &str) -> PathBuf {
    let digits: String = id.chars().filter(char::is_ascii_hexdigit).take(64).collect();
    folder.join(format!("{digits}.json"))
}

pub fn text_of(trace: &Trace) -> String {
    serde_json::to_string_pretty(trace).expect("a trace has only string keys") + "\n"
}

pub fn store(home: &Home, stripped: &Stripped) -> Result<(), Failure> {
    store_side(home, stripped)?;
    files::write(&trace_path(home, &stripped.trace.id), text_of(&stripped.trace).as_bytes())
}

pub fn store_side(home: &Home, Stripped { trace, side }: &Stripped) -> Result<(), Failure> {
    files::create_private_dir(&home.side_files())?;
    files::write_json(&side_path(home, &trace.id), side)
}

pub fn load(home: &Home, id: &str) -> Result<Stripped, Failure> {
    let path = trace_path(home, id);
    let bytes = std::fs::read(&path).map_err(|error| files::failed("read", &path, &error))?;
    let trace = serde_json::from_slice(&bytes);
    with_side(home, trace.map_err(|_| unusable(format!("{} is damaged", path.display())))?)
}

pub fn with_side(home: &Home, trace: Trace) -> Result<Stripped, Failure> {
    let path = side_path(home, &trace.id);
    let bytes = std::fs::read(&path).map_err(|_| {
        unusable(
            "This trace's side file is gone, and with it the constants that its requests need. It \
             stays on the computer that recorded, until a build succeeds or a day has passed",
        )
    })?;
    // Serde's own message would quote the file.
    let side: SideFile = serde_json::from_slice(&bytes)
        .map_err(|_| unusable(format!("The side file {} is damaged", path.display())))?;
    Ok(Stripped { trace, side })
}

fn unusable(cause: impl std::fmt::Display) -> Failure {
    let message = format!("{cause}. Record the task again with `wield record URL`.");
    Failure::new(ErrorCode::BuildFailed, message)
}

pub fn delete_side(home: &Home, id: &str) {
    std::fs::remove_file(side_path(home, id)).ok();
}

pub fn delete(home: &Home, id: &str) {
    delete_side(home, id);
    std::fs::remove_file(trace_path(home, id)).ok();
}

/// Deletes the side files that nobody came back for.
pub fn sweep(home: &Home) {
    for file in std::fs::read_dir(home.side_files()).into_iter().flatten().flatten() {
        let age =
            file.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > SIDE_FILE_LIFE) {
            std::fs::remove_file(file.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use wield_builder::{Examples, Wishes};

    use super::*;

    const TRACE: &str = r#"{"kind":"wield-trace","format":1,"id":"a0b9b6975ff007ad",
        "has_session":false,"saw_the_page":false,"examples":[],"stored":[],
        "left_out":{"assets":0,"analytics":0,"logins":0,"preflights":0,"repeats":0},
        "requests":[{"kind":"unknown","ms":0,"times":1,"page":"http://127.0.0.1:9","method":"GET",
        "origin":"http://127.0.0.1:9","has_credentials":false,"status":null,
        "path":[{"tag":"aa6cd871ff396432","text":[{"tag":"aa6cd871ff396432","look":"word"}]}],
        "query":[["q",{"tag":"e6446d166c3de1fe","text":[{"tag":"e6446d166c3de1fe","look":"word"}]}]],
        "answer":{"format":"missing"}}]}"#;
    const SIDE_FILE: &str = r#"{"format":1,"id":"a0b9b6975ff007ad",
        "key":"ea9b2162c9983e50d51ce4879446f64a","typed":[],"own":[],"site_name":null,
        "constants":{"aa6cd871ff396432":"s","e6446d166c3de1fe":"tomato"}}"#;

    #[test]
    fn files_of_format_1_build() {
        let (folder, id) = (tempfile::tempdir().unwrap(), "a0b9b6975ff007ad");
        let home = Home::at(folder.path()).unwrap();
        files::write(&trace_path(&home, id), TRACE.as_bytes()).unwrap();
        files::write(&side_path(&home, id), SIDE_FILE.as_bytes()).unwrap();
        let examples = Examples::from([("query".into(), "tomato".into())]);
        let built = wield_builder::build(&load(&home, id).unwrap(), &examples, &Wishes::default());
        let recipe: serde_json::Value = serde_json::from_str(&built.unwrap().recipe).unwrap();
        assert_eq!(recipe["steps"][0]["request"]["url"], "/s");
        assert_eq!(recipe["verify"]["example_params"]["query"], "tomato");
    }
}
