//! Every function's name and parameters.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

use super::call::{Call, Computed};
use super::{dates, encodings, html, links, locale, numbers, patterns, shapes, standard, text};
use crate::expression::evaluate::Outcome;
use Body::{Converts, Lazy, OfText, Strict};

pub(super) struct Function {
    pub name: &'static str,
    /// `&key` is an expression to run on each element. A final `...` allows more arguments.
    pub parameters: &'static [&'static str],
    pub body: Body,
}

/// What a function is handed. It asks its [`Call`] for the other arguments.
pub(super) enum Body {
    /// Nothing. It may give back a part of an argument without copying it.
    Lazy(for<'a> fn(&mut Call<'a, '_>) -> Outcome<'a>),
    /// Its first argument.
    Strict(fn(&mut Call, &Value) -> Computed),
    /// Its first argument, unless that is `null`, which gives `null`.
    Converts(fn(&mut Call, &Value) -> Computed),
    /// As `Converts`, for a string. Reading or copying it once is paid for.
    OfText(fn(&mut Call, &str) -> Computed),
}

const fn function(name: &'static str, parameters: &'static [&'static str], body: Body) -> Function {
    Function { name, parameters, body }
}

static FUNCTIONS: &[Function] = &[
    function("abs", &["number"], Strict(numbers::abs)),
    function("avg", &["numbers"], Strict(numbers::avg)),
    function("ceil", &["number"], Strict(numbers::ceil)),
    function("contains", &["subject", "search"], Strict(standard::contains)),
    function("ends_with", &["text", "suffix"], Strict(standard::ends_with)),
    function("floor", &["number"], Strict(numbers::floor)),
    function("join", &["glue", "strings"], Strict(standard::join)),
    function("keys", &["object"], Strict(standard::keys)),
    function("length", &["subject"], Strict(standard::length)),
    function("map", &["&expression", "array"], Lazy(standard::map)),
    function("max", &["array"], Strict(standard::from_library)),
    function("max_by", &["array", "&key"], Strict(standard::max_by)),
    function("merge", &["object", "..."], Lazy(standard::merge)),
    function("min", &["array"], Strict(standard::from_library)),
    function("min_by", &["array", "&key"], Strict(standard::min_by)),
    function("not_null", &["value", "..."], Lazy(standard::not_null)),
    function("reverse", &["subject"], Strict(standard::from_library)),
    function("sort", &["array"], Strict(standard::from_library)),
    function("sort_by", &["array", "&key"], Strict(standard::sort_by)),
    function("starts_with", &["text", "prefix"], Strict(standard::starts_with)),
    function("sum", &["numbers"], Strict(numbers::sum)),
    function("to_array", &["value"], Lazy(standard::to_array)),
    function("to_number", &["value"], Strict(standard::to_number)),
    function("to_string", &["value"], Lazy(standard::to_string)),
    function("type", &["value"], Strict(standard::type_of)),
    function("values", &["object"], Strict(standard::from_library)),
    // Text
    function("trim", &["text"], OfText(text::trim)),
    function("lower", &["text"], OfText(text::lower)),
    function("upper", &["text"], OfText(text::upper)),
    function("split", &["text", "separator"], OfText(text::split)),
    function("replace", &["text", "old", "new"], OfText(text::replace)),
    function("truncate", &["text", "length"], OfText(text::truncate)),
    function("regex_extract", &["text", "pattern"], OfText(patterns::regex_extract)),
    function("strip_html", &["text"], OfText(html::strip_html)),
    // Numbers
    function("add", &["a", "b"], Converts(numbers::add)),
    function("subtract", &["a", "b"], Converts(numbers::subtract)),
    function("multiply", &["a", "b"], Converts(numbers::multiply)),
    function("divide", &["a", "b"], Converts(numbers::divide)),
    function("round", &["number", "digits"], Converts(numbers::round)),
    function("parse_number", &["text", "locale"], OfText(locale::parse_number)),
    // Dates
    function("parse_date", &["text", "strftime", "zone"], OfText(dates::parse_date)),
    function("format_date", &["date", "strftime", "zone"], OfText(dates::format_date)),
    function("add_duration", &["date", "duration"], OfText(dates::add_duration)),
    function("from_unix", &["seconds"], Converts(dates::from_unix)),
    function("to_unix", &["date"], OfText(dates::to_unix)),
    // Links
    function("absolute_url", &["link", "base"], OfText(links::absolute_url)),
    function("query_param", &["url", "name"], OfText(links::query_param)),
    function("url_encode", &["text"], OfText(links::url_encode)),
    function("url_decode", &["text"], OfText(links::url_decode)),
    // Shapes
    function("if", &["test", "a", "b"], Lazy(shapes::choose)),
    function("get", &["object", "key"], Lazy(shapes::get)),
    function("items", &["object"], Converts(shapes::items)),
    function("from_items", &["pairs"], Converts(shapes::from_items)),
    function("zip", &["a", "b"], Converts(shapes::zip)),
    function("enumerate", &["array"], Converts(shapes::enumerate)),
    function("unique_by", &["array", "&key"], Converts(shapes::unique_by)),
    function("group_by", &["array", "&key"], Converts(shapes::group_by)),
    // Encodings
    function("to_json", &["value"], Converts(encodings::to_json)),
    function("from_json", &["text"], OfText(encodings::from_json)),
    function("xml_escape", &["text"], OfText(encodings::xml_escape)),
    function("base64", &["text"], OfText(encodings::base64)),
    function("md5", &["text"], OfText(encodings::hash::<md5::Md5>)),
    function("sha256", &["text"], OfText(encodings::hash::<sha2::Sha256>)),
    function("uuid", &[], Lazy(encodings::uuid)),
];

pub(in crate::expression) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|function| function.name)
}

pub(super) fn find(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> =
        LazyLock::new(|| names().zip(FUNCTIONS).collect());
    BY_NAME.get(name).copied()
}

impl Function {
    pub fn signature(&self) -> String {
        format!("{}({})", self.name, self.parameters.join(", "))
    }

    /// The name of the argument at `index`.
    pub fn parameter(&self, index: usize) -> &'static str {
        self.parameters.iter().take(index + 1).rfind(|name| **name != "...").unwrap_or(&"")
    }

    pub fn count_problem(&self, given: usize) -> Option<String> {
        let (fits, bound, count) = match self.parameters {
            [needed @ .., "..."] => (given >= needed.len(), "at least ", needed.len()),
            needed => (given == needed.len(), "", needed.len()),
        };
        let plural = if count == 1 { "" } else { "s" };
        (!fits).then(|| {
            format!("{} takes {bound}{count} argument{plural}, not {given}", self.signature())
        })
    }

    pub fn missing_ampersand(&self, index: usize) -> String {
        format!("{} needs `&` before argument {}", self.signature(), index + 1)
    }
}
