//! Paging in a path, as from `/tag/tea/` to `/tag/tea/page/2/`. The cursor is that path's end.

use super::request::Writer;
use crate::look::Look;
use crate::trace::{Node, Part, PathEnd, Request, Slot};

/// Without the empty one that a trailing slash makes.
pub(super) fn segments(request: &Request) -> &[Node] {
    let is_empty = |node: &Node| node.atom().is_some_and(|it| it.look == Look::Empty);
    let has_slash = request.path.last().is_some_and(is_empty);
    &request.path[..request.path.len() - usize::from(has_slash)]
}

/// Whether `second` has the path that the link to the next page of `first` has.
pub(super) fn is_next(first: &Request, second: &Request) -> bool {
    let Some(end) = first.answer.next_link.as_ref().and_then(|it| it.in_path.as_ref()) else {
        return false;
    };
    let own = segments(first);
    let kept = &own[..own.len().saturating_sub(usize::from(end.replaces_last))];
    kept.iter().map(|it| &it.tag).chain(&end.segments).eq(segments(second).iter().map(|it| &it.tag))
}

/// A hole cannot be empty, so it also holds the first page's last segment.
pub(super) fn can_write(first: &Request, end: &PathEnd) -> bool {
    let has_room = match segments(first).last() {
        Some(last) if end.replaces_last => !last.holds_example(),
        Some(last) => !last.atoms().any(|atom| atom.look.is_withheld()),
        // A site that answers a query also answers `/page/1`. One of plain files may not.
        None => end.word.is_some() && end.segments.len() == 2 && !first.query.is_empty(),
    };
    has_room && first.leads_to.is_none()
}

/// The expression for the end of the address that `link` gives.
pub(super) fn cursor(link: &str, end: &PathEnd) -> String {
    let before = "[^/?#]+/".repeat(end.segments.len().saturating_sub(1));
    format!("split(regex_extract({link}, '^[^?#]*/({before}[^/?#]+)'), '/')")
}

impl Writer<'_, '_> {
    /// The expression for `last` and the page's own segments.
    pub(super) fn paged_segments(&mut self, last: Option<&Node>, end: &PathEnd) -> String {
        let Some(node) = last else {
            return format!("page.cursor || ['{}', '1']", end.word.as_deref().unwrap_or_default());
        };
        let slot = Slot { part: Part::Path, name: "", node };
        let own = match self.steps.flow.source_of(self.at, node) {
            Some(source) if !end.replaces_last => self.steps.take(source, ""),
            _ => self.joined(slot, node.pieces()).unwrap_or_default(),
        };
        match end.replaces_last {
            true => format!("page.cursor || {own}"),
            false => format!("[{own}, page.cursor][]"),
        }
    }
}
