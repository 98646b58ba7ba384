//! Others' text in a page: it makes no markup, and nothing in it hides or moves what stands near.

use std::fmt::{self, Display, Write};
use std::sync::LazyLock;

use askama::filters::{Escaper, Html, HtmlSafe};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::Time;

/// The characters of `extension/pages/unseen.js`.
const UNSEEN: &str = r"[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC]--[ \n]]";

/// For an element's content, and not for an attribute.
pub(super) struct Shown(String);

pub(super) trait Show: Display {
    fn shown(&self) -> Shown {
        Shown(self.to_string())
    }
}

impl<T: Display + ?Sized> Show for T {}

impl HtmlSafe for Shown {}

impl Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The selector that only gives an emoji its colour passes.
        static RUNS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"\p{{Extended_Pictographic}}\uFE0F|({UNSEEN}+)")).expect("valid")
        });
        let (text, mut done) = (&self.0, 0);
        f.write_str("<bdi>")?;
        for run in RUNS.captures_iter(text).filter_map(|found| found.get(1)) {
            Html.write_escaped_str(&mut *f, &text[done..run.start()])?;
            for same in run.as_str().chars().collect::<Vec<_>>().chunk_by(char::eq) {
                write!(f, r#"<span class="unseen">U+{:04X}"#, u32::from(same[0]))?;
                if same.len() > 1 {
                    write!(f, " ×{}", same.len())?;
                }
                f.write_str("</span>")?;
            }
            done = run.end();
        }
        Html.write_escaped_str(&mut *f, &text[done..])?;
        f.write_str("</bdi>")
    }
}

/// One word for a shell, which people will paste. JSON's own escapes take the place of whatever
/// some shell reads as a single quote, and of what cannot be seen.
pub(super) fn shell_word(json: &Value) -> String {
    static RISKY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"['\u2018-\u201B]|{UNSEEN}")).expect("valid"));
    let escape = |found: &Captures| {
        found[0].encode_utf16().fold(String::new(), |mut escaped, unit| {
            write!(escaped, "\\u{unit:04x}").ok();
            escaped
        })
    };
    format!("'{}'", RISKY.replace_all(&json.to_string(), escape))
}

/// Such as `1 site` or `3 sites`.
pub(super) fn counted(count: impl Display, thing: &str) -> String {
    let count = count.to_string();
    format!("{count} {thing}{}", if count == "1" { "" } else { "s" })
}

/// An API's message for `field`, as a sentence to stand beside that field.
pub(super) fn about_field(message: &str, field: &str) -> Option<String> {
    let rest = message.strip_prefix(field)?.strip_prefix(": ")?;
    let (first, others) = rest.split_at_checked(1)?;
    Some(match rest.starts_with("is ") {
        true => format!("This {rest}"),
        false => first.to_uppercase() + others,
    })
}

impl Time {
    pub(super) fn minute(&self) -> String {
        self.timestamp().strftime("%Y-%m-%d %H:%M UTC").to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const TEXT: &str = "[<>&'\"\\\\ \na’ä🍅\t\0\u{202E}\u{200B}\u{E0041}]{0,12}";

    #[test]
    fn only_what_cannot_be_seen_is_marked() {
        let is_marked = |text: &str| text.shown().to_string().contains("unseen");
        for text in ["Grüße\n世界", "שלום", "❤\u{FE0F}"] {
            assert!(!is_marked(text), "{text:?}");
        }
        for text in ["\u{A0}", "a\u{FE0F}", "❤\u{FE0F}\u{FE0F}", "\u{3164}", "\u{378}", "\r"] {
            assert!(is_marked(text), "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn shown_text_loses_nothing_and_makes_no_markup(text in TEXT) {
            static CODES: LazyLock<Regex> = LazyLock::new(|| {
                Regex::new(r#"<span class="unseen">U\+(\w+)(?: ×(\d+))?</span>|&#(\d+);"#).unwrap()
            });
            let html = text.shown().to_string();
            let inner = html.strip_prefix("<bdi>").unwrap().strip_suffix("</bdi>").unwrap();
            prop_assert!(CODES.replace_all(inner, "").chars().all(|c| "\\ \na’ä🍅".contains(c)));
            let read = CODES.replace_all(inner, |found: &Captures| {
                let code = match found.get(1) {
                    Some(hex) => u32::from_str_radix(hex.as_str(), 16),
                    None => found[3].parse(),
                };
                let count = found.get(2).map_or(1, |count| count.as_str().parse().unwrap());
                char::from_u32(code.unwrap()).unwrap().to_string().repeat(count)
            });
            prop_assert_eq!(read, text);
        }

        #[test]
        fn a_shell_word_is_the_same_json_inside_one_pair_of_quotes(name in TEXT, text in TEXT) {
            let params = json!({name: text});
            let word = shell_word(&params);
            let inner = &word[1..word.len() - 1];
            let has_risk = inner.contains(['\'', '’', '\n', '\u{202E}', '\u{E0041}']);
            prop_assert!(!has_risk);
            prop_assert_eq!(serde_json::from_str::<Value>(inner).unwrap(), params);
        }
    }
}
