//! Splits commands for Windows' cmd, by undoing what browsers do to them. That is not quite what
//! cmd does: browsers escape with `^` and double each `\` also where cmd would keep them.

use super::words::{Command, Splitter, unclosed};

pub(super) fn split(text: &str) -> Result<Vec<Command>, String> {
    let mut text = Splitter::new(text);
    let (mut opened_in, mut previous) = (None, ' ');
    while let Some(mut sign) = text.take() {
        let is_quoted = opened_in.is_some();
        // Before a letter or digit, only the caret that follows `%` is an escape.
        let is_plain =
            previous != '%' && text.rest().starts_with(|it: char| it.is_ascii_alphanumeric());
        let is_escaped = sign == '^' && !is_plain;
        if is_escaped {
            if is_quoted && text.skip("\n\n") {
                text.word().push('\n');
                continue;
            } else if if is_quoted { text.skip("\n") } else { text.skip_line_end() } {
                continue;
            }
            sign = text.take().unwrap_or('^');
        }
        previous = sign;
        match sign {
            '\\' => {
                let meant = escaped_by_backslash(&mut text);
                text.word().push(meant);
            }
            '"' if is_quoted && !is_escaped && text.skip("\"") => text.word().push('"'),
            '"' => {
                text.word();
                opened_in = if is_quoted { None } else { Some(text.line()) };
            }
            _ if is_quoted || is_escaped => text.word().push(sign),
            _ => text.unquoted(sign),
        }
    }
    opened_in.map_or_else(|| Ok(text.finish()), |line| Err(unclosed(line)))
}

/// Firefox also puts one before `$` and a backtick.
fn escaped_by_backslash(text: &mut Splitter) -> char {
    let escapable = ["\\", "\"", "$", "`", "^\\", "^\"", "^$", "^`"];
    let found = escapable.into_iter().find(|spelling| text.skip(spelling));
    found.and_then(|spelling| spelling.chars().last()).unwrap_or('\\')
}
