//! Steps that run, but not as their author thinks.

use super::Linter;
use crate::expression::Expression;
use crate::format::{Method, Step};
use crate::problem::{Fault, Path, Severity, quoted};
use crate::template::Part;

impl Linter<'_> {
    pub(super) fn each_step(&mut self) {
        for (path, step) in self.steps() {
            if step.request.method == Method::Post && !step.write {
                self.post_read(&path.fields("request.method"), step);
            }
            if step.expect.message.is_some() && step.expect.check.is_none() {
                let (cause, fix) =
                    ("only a failed `check` quotes it, and there is none", "Add `check`.");
                self.warn("no_effect", &path.fields("expect.message"), cause, fix);
            }
            if self.findings.is_read(&path.field("request")) {
                self.unused_turn(&path, step);
                self.single_braces(&path.field("request"), step);
            }
        }
    }

    fn post_read(&mut self, path: &Path, step: &Step) {
        let cause = format!("step {} is a POST that claims only to read", quoted(&step.id));
        let (notes, url) = (self.file.provenance.as_ref(), step.request.url.as_str());
        let is_explained = notes.is_some_and(|notes| notes.notes.contains("POST"))
            || self.notes_mention("post") && self.notes_mention("read")
            || url.len() > 1 && self.notes_mention(url);
        if is_explained {
            let fix = "`provenance.notes` explains it. A reviewer confirms that.";
            self.findings.add(Severity::Note, path, Fault::new("post_read", cause, fix));
        } else {
            let fix = "Say in `provenance.notes` why this POST changes nothing, or mark it with \
                       \"write\": true.";
            self.warn("post_read", path, cause, fix);
        }
    }

    fn unused_turn(&mut self, path: &Path, step: &Step) {
        let mut references = step.request.holes().into_iter().flat_map(Expression::references);
        if step.paginate.is_some()
            && !references.any(|one| one.root().is_none_or(|it| it == "page"))
        {
            let cause = "the request does not use `page`, so each page would be the first";
            let fix = "Send {{ page.number }} or {{ page.cursor }}.";
            self.warn("no_effect", &path.field("paginate"), cause, fix);
        }
    }

    fn single_braces(&mut self, path: &Path, step: &Step) {
        for placed in step.request.templates(path) {
            let is_meant_as_hole = |part: &Part| {
                let Part::Text(text) = part else { return false };
                let mut insides = text.split('{').skip(1).map(str::trim_start);
                insides.any(|inside| {
                    ["params.", "steps.", "tokens.", "page."]
                        .iter()
                        .any(|name| inside.starts_with(name))
                })
            };
            if placed.template.parts().iter().any(is_meant_as_hole) {
                let fault = Fault::new(
                    "no_effect",
                    "this is sent as it is written",
                    "A hole has two braces: {{ … }}.",
                );
                self.findings.warn(&placed.path, fault.in_name(placed.is_name));
            }
        }
    }
}
