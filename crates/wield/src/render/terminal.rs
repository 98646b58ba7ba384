//! Keeps quoted text from moving the cursor, changing colours or reordering what is shown.

use std::fmt::Write;

use serde_json::Value;

/// On one line, with every character that a terminal would act on spelled out.
pub fn line(text: &str) -> String {
    escape(&text.replace("\r\n", " ").replace(['\n', '\t'], " "))
}

/// The same JSON value, with the characters that JSON allows raw but a terminal acts on escaped.
pub fn json(value: &Value) -> String {
    escape(&format!("{value:#}"))
}

/// Keeps line breaks and tabs.
pub fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && !matches!(c, '\n' | '\t')) {
            write!(safe, "\\u{:04x}", u32::from(c)).ok();
        } else {
            safe.push(c);
        }
    }
    safe
}
