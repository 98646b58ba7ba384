//! Whether a request changes something, and whether the person meant it.

use wield_recipe::format::Method;

use crate::capture::Kind;
use crate::look::Look;
use crate::names::{self, QUERY_WORDS};
use crate::strip::ACTION_NAMES;
use crate::trace::{Format, Part, Request, Trace};

/// Even a GET that says so is taken to change something.
const DOES: &str = "delete remove destroy trash purge toggle vote like follow unfollow subscribe \
    unsubscribe star approve reject accept cancel revoke enable disable restart reset restore logout \
    logoff signout pay publish reopen mark loeschen abmelden";
/// A GET that says so may only bring the form.
const MAY_DO: &str = "add create new save set edit update insert upsert modify change send submit \
    post put write upload import move rename copy clone close assign invite book order checkout \
    archive complete resolve confirm apply merge commit deploy run start stop reply comment append \
    replace lock unlock join leave anlegen erstellen speichern senden aendern bearbeiten";
const READS: &str = "search query find lookup filter suggest suggestion autocomplete typeahead get \
    list fetch load read browse view show count token csrf nonce suche suchen abfrage finden anzeigen";
/// What pages send by themselves, beside a task.
const CHORES: &str = "analytics track tracking collect beacon metric telemetry log stat ping \
    heartbeat keepalive poll presence preview render markup markdown parse validate check autosave \
    draft stash lock workspace preference recent history session state activity event trace";
const TRACKING_NAMES: &str = "event events eventname eventtype anonymousid clientid cid distinctid \
    visitorid referrer useragent viewport screen pageview";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Read,
    Write,
    /// Nothing says what it does, so it counts as a write.
    Doubtful,
}

pub(super) fn of(trace: &Trace, at: usize) -> Effect {
    let (request, answer) = (&trace.requests[at], trace.answer_to(at));
    let leaves = request.leaves();
    let has =
        |look: Look| leaves.iter().any(|slot| slot.node.atoms().any(|atom| atom.look == look));
    let verbs = verbs(request);
    let says = |list: &str| verbs.iter().any(|word| names::is_in(list, word));
    let lists_example = answer.lists.iter().flat_map(|list| &list.columns).any(|column| {
        request
            .examples()
            .iter()
            .filter_map(|name| trace.example(name))
            .any(|it| column.holds(&it.folded) >= 50)
    });
    match request.method {
        Method::Put | Method::Patch | Method::Delete => Effect::Write,
        _ if has(Look::GraphqlMutation) => Effect::Write,
        _ if has(Look::GraphqlQuery) => Effect::Read,
        Method::Get | Method::Head => {
            let is_form =
                answer.format == Format::Html && answer.has_post_form && request.leads_to.is_none();
            let is_guarded = leaves.iter().any(|slot| {
                slot.part == Part::Query
                    && names::says(slot.name, "csrf xsrf nonce wpnonce sectok sesskey")
            });
            let is_page = answer.format == Format::Html && request.leads_to.is_none();
            let brings_data = is_page || !answer.lists.is_empty() || answer.fields.len() > 4;
            let acts = says(DOES) && !is_form
                || says(MAY_DO) && (is_guarded || !brings_data && !says("new edit"));
            if acts && !says(READS) || is_guarded && !brings_data && !says(READS) {
                Effect::Doubtful
            } else {
                Effect::Read
            }
        }
        Method::Post if names_a_change(request) || request.status == Some(201) => Effect::Write,
        Method::Post => {
            let asks = leaves
                .iter()
                .any(|slot| slot.node.holds_example() && names::says(slot.name, QUERY_WORDS));
            let is_silent = answer.format == Format::Empty;
            if says(READS) && !is_silent || asks && lists_example {
                Effect::Read
            } else {
                Effect::Doubtful
            }
        }
    }
}

pub(super) fn names_a_change(request: &Request) -> bool {
    verbs(request).iter().any(|word| names::is_in(DOES, word) || names::is_in(MAY_DO, word))
}

/// The words that say what it does: those of an action's name, or else of the path's end. The last
/// word of `/posts` or `/comments` is a thing, and not among them.
pub(super) fn verbs(request: &Request) -> Vec<&str> {
    let leaves = request.leaves();
    let is_action =
        |name: &str| names::is_in(ACTION_NAMES, &names::joined(name)) || name.is_empty();
    let named = leaves
        .iter()
        .filter(|slot| matches!(slot.part, Part::Query | Part::Body) && is_action(slot.name));
    let named = named.filter_map(|slot| slot.node.atoms().next()?.word.as_deref());
    let in_path = request.path.iter().rev().filter_map(|node| node.atom()?.word.as_deref());
    let words = named.chain(in_path.take(1)).flat_map(|words| words.split(' '));
    // `like` and `post` are things too where a GET names one by its id.
    let is_thing = |word: &&str| {
        request.method == Method::Get && names::is_in("post order book comment commit star", word)
    };
    words.filter(|word| !is_thing(word)).collect()
}

pub(super) fn path_words(request: &Request) -> impl DoubleEndedIterator<Item = &str> {
    request.path.iter().filter_map(|node| node.atom()?.word.as_deref()).flat_map(|it| it.split(' '))
}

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
    let made_something = request.status == Some(201) && !says_little;
    path_words(request).rev().take(2).chain(verbs(request)).any(is_chore_word) && !made_something
        || says_little && (tracks || is_elsewhere || request.times > 2)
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
