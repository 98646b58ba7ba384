//! The regular expressions that recipes hold.

use std::str::FromStr;

use regex_automata::meta::Regex;
use regex_syntax::hir::{Capture, Hir, HirKind, Repetition};

use crate::text::shorten;

/// Parsing takes memory before the compiler's own limit applies: kilobytes for each `\w`.
const SOURCE_BYTES: usize = 2048;
/// Room for `\w{40}`, where `\w` is every letter of Unicode.
pub(crate) const COMPILED_BYTES: usize = 2 << 20;
/// Ignoring case walks through every letter of each class, which can be a million.
const CLASSES_IN_ANY_CASE: usize = 12;

/// A regular expression that picks one piece out of each match: the first group, or the whole
/// match if it has no group.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    regex: Regex,
    breadth: usize,
}

impl Pattern {
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// `None` if nothing matches, or if the first group takes no part in the match.
    pub fn first<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.all(text).next().flatten()
    }

    /// One item for each match: `None` where the first group takes no part in it.
    pub fn all<'t>(&self, text: &'t str) -> impl Iterator<Item = Option<&'t str>> {
        let group = usize::from(self.regex.captures_len() > 1);
        self.regex.captures_iter(text).map(move |found| text.get(found.get_group(group)?.range()))
    }

    /// The most steps that finding one match can take for each byte of text.
    pub fn breadth(&self) -> usize {
        self.breadth
    }

    pub(crate) fn compiled_bytes(&self) -> usize {
        self.regex.memory_usage()
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let invalid = |why: &str| invalid(source, why);
        check_cost(source)?;
        let tree = regex_syntax::parse(source).map_err(|error| invalid(&explain(&error)))?;
        let tree = without_later_groups(tree);
        let regex = Regex::builder()
            .configure(Regex::config().nfa_size_limit(Some(COMPILED_BYTES)))
            .build_from_hir(&tree)
            .map_err(|_| invalid("is too large: use `+` for a count, or `[a-z]` for `\\w`"))?;
        Ok(Self { source: source.to_owned(), regex, breadth: breadth(&tree) })
    }
}

/// Refuses what would be slow to compile before the compiler's own limit applies.
pub(crate) fn check_cost(source: &str) -> Result<(), String> {
    if source.len() > SOURCE_BYTES {
        return Err(invalid(source, &format!("is longer than {SOURCE_BYTES} bytes")));
    }
    let mut flags =
        source.split("(?").skip(1).filter_map(|rest| rest.split([':', ')', '<']).next());
    let classes = ["[", r"\p", r"\P"].map(|start| source.matches(start).count());
    if flags.any(|flags| flags.contains('i')) && classes.iter().sum::<usize>() > CLASSES_IN_ANY_CASE
    {
        return Err(invalid(
            source,
            &format!("ignores case in over {CLASSES_IN_ANY_CASE} classes"),
        ));
    }
    Ok(())
}

fn invalid(source: &str, why: &str) -> String {
    format!("the pattern `{}` {why}", shorten(source, 80).replace(['\n', '\r'], " "))
}

fn explain(error: &regex_syntax::Error) -> String {
    let drawing = error.to_string();
    let reason = drawing.lines().last().unwrap_or_default().trim_start_matches("error: ");
    format!("is not valid: {reason} (patterns have no look-around and no backreferences)")
}

/// Nothing reads them, and a search would keep a copy of each for every state of the pattern.
fn without_later_groups(tree: Hir) -> Hir {
    if tree.properties().explicit_captures_len() == 0 {
        return tree;
    }
    let inner = |sub: Box<Hir>| Box::new(without_later_groups(*sub));
    let each = |parts: Vec<Hir>| parts.into_iter().map(without_later_groups).collect();
    match tree.into_kind() {
        HirKind::Capture(group) if group.index > 1 => without_later_groups(*group.sub),
        HirKind::Capture(group) => Hir::capture(Capture { sub: inner(group.sub), ..group }),
        HirKind::Repetition(many) => Hir::repetition(Repetition { sub: inner(many.sub), ..many }),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        // The other kinds hold no group, and were returned above.
        _ => Hir::empty(),
    }
}

/// How many places in the pattern a search can be at, all at once.
fn breadth(tree: &Hir) -> usize {
    match tree.kind() {
        // Attempts overlap inside a word only where its first letter comes again.
        HirKind::Literal(word) => {
            word.0.iter().filter(|byte| Some(*byte) == word.0.first()).count()
        }
        HirKind::Repetition(many) => {
            let copies = many.max.unwrap_or(many.min).max(1) as usize;
            copies.saturating_mul(breadth(&many.sub)).saturating_add(1)
        }
        kind => kind.subs().iter().map(breadth).fold(1, usize::saturating_add),
    }
}
