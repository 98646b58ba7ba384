//! Outlines HTML and XML. Each selector that it gives has been tried on the document.

mod cells;
mod choices;
mod controls;
mod groups;
mod islands;
mod lists;
mod page;
mod selectors;
mod singles;

use scraper::Html;

use super::{Outline, Scout};
use crate::names;
use crate::trace::Place;
use page::Page;

pub(super) fn outline(
    document: &Html,
    text: &str,
    is_html: bool,
    scout: &mut Scout,
    outline: &mut Outline,
) {
    let page = Page::new(document, is_html, scout);
    let answer = &mut outline.answer;
    if is_html {
        controls::sight(&page, scout);
    }
    let mut rows = Vec::new();
    for group in groups::find(&page) {
        if let Some(list) = lists::describe(&page, &group, scout) {
            rows.extend(
                group.rows.iter().filter(|_| !list.is_aside && list.rows > 2).map(|row| row.id()),
            );
            answer.lists.push(list);
        }
    }
    answer.fields.extend(singles::describe(&page, &rows, scout));
    if !is_html {
        return;
    }
    islands::outline(&page, text, scout, answer);
    answer.form = choices::form(&page, scout);
    answer.has_password_field = page.first("input[type=password]").is_some();
    answer.has_post_form = page.first("form[method=post i]").is_some();
    answer.next_link = answer.next_link.take().or_else(|| next_link(&page, scout));
    outline.offers_logout = page
        .first("[href*=logout i], [action*=logout i], [href*=sign_out], [href*=signout]")
        .is_some();
    outline.site_name = site_name(&page, scout);
}

fn next_link(page: &Page, scout: &Scout) -> Option<crate::trace::NextLink> {
    let says_next = |text: &str| names::says(text, "next weiter nächste older");
    let links = page.all("a[href*='?'], link[rel~=next]");
    let mut candidates = links.iter().filter(|link| {
        let parent =
            link.parent().and_then(scraper::ElementRef::wrap).and_then(|it| it.attr("class"));
        let named =
            ["rel", "class", "aria-label", "title"].into_iter().filter_map(|name| link.attr(name));
        let text = page.text(**link);
        named.chain(parent).any(says_next)
            || text.len() < 24 && (says_next(&text) || matches!(&*text, "›" | "»" | ">"))
    });
    candidates.find_map(|link| {
        let select = selectors::for_next_link(page, *link)?;
        scout.next_link(link.attr("href")?, Place::element(select, Some("href")))
    })
}

/// The software's name, where the page states it.
fn site_name(page: &Page, scout: &Scout) -> Option<String> {
    let named =
        ["meta[name=application-name]", "meta[property='og:site_name']", "meta[name=generator]"];
    let title = page.first("title").map(|title| page.text(title)).unwrap_or_default();
    let in_title = title.rsplit(['|', '–', '—', '·']).flat_map(|part| part.rsplit(" - ")).next();
    // A title may be anything, so it counts only where the host has no name.
    let is_nameless = scout.url.domain().is_none_or(|name| name == "localhost");
    let in_title = in_title.filter(|_| is_nameless).filter(|it| {
        it.split_whitespace().count() <= 2
            && names::known_words(it).is_none()
            && !scout.wanted.echoes_given(it)
    });
    let stated =
        named.iter().find_map(|select| page.first(select)?.attr("content")).or(in_title)?;
    let words = stated.split([':', '|', '(', '–']).next()?.split_whitespace();
    let name = words
        .take_while(|word| word.chars().all(|c| c.is_alphabetic() || c == '-') && *word != "-")
        .take(3);
    Some(name.collect::<Vec<_>>().join(" "))
        .filter(|name| !name.is_empty() && scout.secrets.is_plain(name))
}
