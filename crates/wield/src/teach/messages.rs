//! What is said in a lesson. `extension/teach/messages.d.ts` mirrors the window's part.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;
use wield_builder::Examples;
use wield_recipe::{Instance, Origin, RecipeId};

use super::Draft;
use super::own::{Replaced, Saved};

const MOST_EXAMPLES: usize = 20;
const LONGEST_TEXT: usize = 4000;
/// Some dashboards keep their whole state in it.
const LONGEST_URL: usize = 32 * 1024;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Ends with a stored trace, and gives its id.
    Record(Task),
    Teach(Task),
    /// From the stored trace with this id. The task's `url` is not used.
    Build {
        trace: String,
        task: Task,
        instance: bool,
    },
    Confirm(Draft),
}

/// All but `url` are suggestions, which the person can change.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub url: String,
    pub task: Option<String>,
    pub description: Option<String>,
    pub id: Option<RecipeId>,
    pub examples: Examples,
}

impl Task {
    pub fn at(url: &str) -> Self {
        Self { url: url.trim().to_owned(), ..Self::default() }
    }

    /// The error has no full stop.
    pub fn check(&self) -> Result<(), String> {
        if Url::parse(&self.url).ok().as_ref().and_then(Origin::of).is_none() {
            return Err("url: give the page's whole http or https address without a user name or \
                        password, such as https://wiki.example.org"
                .into());
        }
        if self.url.len() > LONGEST_URL {
            return Err(format!(
                "url: it is longer than {LONGEST_URL} bytes. Start on another page"
            ));
        }
        if self.examples.len() > MOST_EXAMPLES {
            return Err(format!("examples: give at most {MOST_EXAMPLES}"));
        }
        let examples = self.examples.iter().flat_map(|(name, value)| [name, value]);
        let mut texts = examples.chain(&self.task).chain(&self.description);
        if texts.any(|text| text.len() > LONGEST_TEXT) {
            return Err(format!("a text is longer than {LONGEST_TEXT} bytes. Shorten it"));
        }
        Ok(())
    }
}

/// A list, since JavaScript reorders an object's keys.
pub type Pairs<Value = String> = Vec<(String, Value)>;

#[derive(Serialize)]
#[serde(tag = "stage", rename_all = "snake_case")]
pub enum View<'a> {
    Start {
        url: &'a str,
        task: Option<&'a str>,
        examples: Pairs,
        problem: Option<&'a str>,
    },
    Recorded {
        trace: TraceView,
    },
    Name {
        trace: TraceView,
        task: &'a str,
        description: &'a str,
        id: &'a str,
        examples: Pairs,
        can_record: bool,
        problem: Option<&'a str>,
    },
    /// The extension reads origins, effect and requests from `text` and `instance` by itself.
    Draft {
        text: &'a str,
        instance: Option<&'a Instance>,
        /// Whether saving binds the instance, and whether the site has others.
        binds: bool,
        is_further: bool,
        replaces: Option<&'a Replaced>,
        notes: &'a [String],
        changes: &'a [String],
        values: &'a Pairs,
        second: &'a Pairs,
        can_go_back: bool,
        problem: Option<&'a str>,
    },
    Result {
        outputs: Vec<Output<'a>>,
        list: Option<&'a str>,
        /// Those that can be renamed or dropped.
        fields: &'a [String],
        problem: Option<&'a str>,
    },
    /// What is about to be signed, for the extension to compare with what was tried.
    Saving {
        text: &'a str,
    },
    Saved(&'a Saved),
    Failed {
        message: &'a str,
    },
}

#[derive(Serialize)]
pub struct TraceView {
    pub text: String,
    pub is_cut: bool,
    pub path: String,
}

#[derive(Serialize)]
pub struct Output<'a> {
    pub values: Pairs,
    /// JSON text, since JavaScript would round large integers.
    pub output: &'a str,
    pub is_cut: bool,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Said {
    Opened,
    Recording,
    Build {
        task: String,
        description: String,
        id: String,
        examples: Pairs,
    },
    RecordAgain,
    Try {
        values: Pairs,
        second: Pairs,
    },
    Back,
    /// By a field's drafted name: its new name, or `None` to drop it.
    Save {
        fields: Pairs<Option<String>>,
    },
    Confirmed {
        sha256: String,
    },
}

pub fn pairs_of(examples: &Examples) -> Pairs {
    examples.clone().into_iter().collect()
}

/// Each member as the person would type it.
pub fn typed(params: &Value) -> Pairs {
    let members = params.as_object().into_iter().flatten();
    members.map(|(name, value)| (name.clone(), crate::render::plain(value))).collect()
}
