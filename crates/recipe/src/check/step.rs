//! The rules on a step and its readers.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::Checker;
use crate::expression::is_identifier;
use crate::format::{EmbeddedJson, MarkupReader, Step};
use crate::limits;
use crate::problem::{Fault, Path, quoted};
use crate::request::is_header_name;

impl Checker<'_> {
    pub(super) fn step(&mut self, position: usize, step: &Step) {
        let path = Path::step(position);
        self.require(
            is_identifier(&step.id),
            &path.field("id"),
            "a step's id takes letters, digits and '_', and no digit first",
            "Write it like `first_page`.",
        );
        self.require(
            self.file.steps[..position].iter().all(|other| other.id != step.id),
            &path.field("id"),
            &format!("the id {} is used twice", quoted(&step.id)),
            "Rename one of the steps.",
        );
        self.require(
            step.write || step.summary.is_none(),
            &path.field("summary"),
            "only a write has a `summary`",
            "Remove it, or mark the step with \"write\": true.",
        );
        if let Some(paginate) = &step.paginate {
            self.require(
                !step.write,
                &path.field("paginate"),
                "a write has no `paginate`, as all writes are shown before the first is sent",
                "Read the pages in an earlier step, and write with `for_each`.",
            );
            self.require(
                (1..=limits::LOOP_ITERATIONS).contains(&paginate.max_pages),
                &path.fields("paginate.max_pages"),
                &format!("it is 1 to {}", limits::LOOP_ITERATIONS),
                "Ask the site for larger pages, if these are too few.",
            );
        }
        let are_valid = |statuses: &Vec<u16>| {
            !statuses.is_empty() && statuses.iter().all(|status| (200..600).contains(status))
        };
        self.require(
            step.expect.status.as_ref().is_none_or(are_valid)
                || !self.findings.is_read(&path.fields("expect.status")),
            &path.fields("expect.status"),
            "it lists statuses from 200 to 599",
            "Write it like [200, 404], or leave it out to accept any 2xx.",
        );
        self.extract(&path.field("extract"), step);
    }

    fn extract(&mut self, path: &Path, step: &Step) {
        let extract = &step.extract;
        let mut names = HashSet::new();
        for (name, reader) in extract.readers().filter(|(name, _)| !names.insert(*name)) {
            let cause = format!("the step extracts {} twice", quoted(name));
            let fault = Fault::new("invalid_value", cause, "Rename one: all land in one object.");
            self.findings.error(&path.field(reader.kind()).field(name), fault.in_name(true));
        }
        for (name, header) in &extract.headers {
            self.require(
                is_header_name(header),
                &path.field("headers").field(name),
                &format!("{} is not a header name", quoted(header)),
                "Write the name alone, such as X-Total-Count.",
            );
        }
        self.markup(&path.field("html"), &extract.html, false, false);
        self.markup(&path.field("xml"), &extract.xml, true, false);
        for (name, reader) in &extract.embedded_json {
            self.embedded_json(&path.field("embedded_json").field(name), reader);
        }
    }

    fn markup(
        &mut self,
        path: &Path,
        readers: &IndexMap<String, MarkupReader>,
        is_xml: bool,
        is_inner: bool,
    ) {
        for (name, reader) in readers {
            let path = path.field(name);
            if reader.select.is_none() && !is_inner {
                let fix = "Add a CSS selector. Only inside `fields` may it be left out.";
                let fault = Fault::new("missing_field", "missing field `select`", fix);
                self.findings.error(&path.field("select"), fault);
            }
            self.require(
                !is_xml || reader.select.as_ref().is_none_or(|it| !it.as_str().contains("\\:")),
                &path,
                "XML names match without their prefix",
                "Leave the prefix out.",
            );
            let Some(fields) = &reader.fields else { continue };
            self.require(
                reader.attr.is_none(),
                &path.field("attr"),
                "a reader has `attr` or `fields`, not both",
                "Read the attribute inside `fields`, with a reader that has no `select`.",
            );
            self.markup(&path.field("fields"), fields, is_xml, true);
        }
    }

    fn embedded_json(&mut self, path: &Path, reader: &EmbeddedJson) {
        let is_read = ["select", "after"].iter().all(|one| self.findings.is_read(&path.field(one)));
        self.require(
            reader.select.is_some() != reader.after.is_some() || !is_read,
            path,
            "it has one of `select` and `after`",
            "Give the selector of the element that holds the JSON, or the text before it.",
        );
        self.require(
            reader.after.as_ref().is_none_or(|marker| !marker.is_empty()),
            &path.field("after"),
            "it is empty",
            "Give the text before the JSON, such as `window.state =`.",
        );
        self.require(
            reader.attr.is_none() || reader.after.is_none(),
            &path.field("attr"),
            "it goes with `select`, not with `after`",
            "Remove it.",
        );
    }
}
