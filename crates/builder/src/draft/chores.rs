//! Tells what a page sends by itself from what the person meant.

use super::effect::{self, path_words, verbs};
use crate::capture::Kind;
use crate::names;
use crate::trace::{Format, Part, Request, Slot, Trace};

/// What pages send by themselves, beside a task.
const CHORES: &str = "analytics track tracking collect beacon metric telemetry log stat ping \
    heartbeat keepalive poll presence preview render markup markdown parse validate check autosave \
    draft stash lock workspace preference recent history session state activity event trace";
const TRACKING_NAMES: &str = "event events eventname eventtype anonymousid clientid cid distinctid \
    visitorid referrer useragent viewport screen pageview";

/// It looks like something that the page sends by itself.
pub(super) fn is_chore(trace: &Trace, at: usize) -> bool {
    let (request, answer) = (&trace.requests[at], trace.answer_to(at));
    let is_chore_word = |word: &str| names::is_in(CHORES, &names::singular(word));
    let leaves = request.leaves();
    let tracks = leaves.iter().any(|slot| {
        slot.part != Part::Header && names::is_in(TRACKING_NAMES, &names::joined(slot.name))
    });
    let says_little =
        answer.lists.is_empty() && answer.fields.len() <= 1 && answer.format != Format::Html;
    let is_elsewhere = request.origin != request.page && !request.has_credentials;
    // A draft is saved and dropped by the page, and sent by the person.
    let is_meant = request.status == Some(201) && !answer.fields.is_empty() && !tracks
        || effect::names_a_change(request)
            && !effect::says(request, "save edit delete remove update set add lock unlock");
    path_words(request).rev().take(2).chain(verbs(request)).any(is_chore_word) && !is_meant
        || says_little && (tracks || is_elsewhere || request.times > 2)
        || previews(request)
}

/// A form was sent by its button for that, and came back.
fn previews(request: &Request) -> bool {
    let is_button = |slot: &Slot| {
        slot.part == Part::Body
            && names::ends_in(slot.name, "preview vorschau")
            && slot.node.atom().is_some_and(|it| it.look.is_prose())
    };
    request.kind == Kind::Page
        && request.answer.posts_back
        && request.leaves().iter().any(is_button)
}

/// It asks again and again for what is new.
pub(super) fn is_polling(request: &Request) -> bool {
    let asks_for_news =
        request.query.iter().any(|(name, _)| names::says(name, "since timeout wait"));
    asks_for_news && request.times > 1
        || request.times > 4 && request.kind != Kind::Page && request.examples().is_empty()
}

pub(super) fn only_suggests(request: &Request) -> bool {
    let mut words = path_words(request).chain(verbs(request));
    words.any(|word| {
        names::is_in(
            "suggest suggestion suggestions autocomplete typeahead complete quick open",
            word,
        )
    })
}
