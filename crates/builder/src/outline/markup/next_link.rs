//! Finds a page's link to the next one.

use scraper::ElementRef;

use super::page::{Page, parent, tag};
use super::selectors::{Step, marks};
use crate::names;
use crate::outline::Scout;
use crate::trace::{LinkText, NextLink, Place};

const WORDS: &str = "next weiter nächste older";
const SIGNS: [&str; 3] = ["›", "»", ">"];

pub(super) fn find(page: &Page, scout: &Scout) -> Option<NextLink> {
    let links = page.all("a[href*='?'], a[href*='2'], link[rel~=next]");
    let by_mark = |link: &ElementRef| {
        let named =
            ["rel", "class", "aria-label", "title"].into_iter().filter_map(|it| link.attr(it));
        named.chain(parent(*link).and_then(|it| it.attr("class"))).find(|it| says_next(it))?;
        scout
            .next_link(link.attr("href")?, Place::element(own_selector(page, *link)?, Some("href")))
    };
    let by_text = |link: &ElementRef, text: LinkText| {
        let href = link.attr("href")?;
        let found = scout.next_link(href, Place::element("", None))?;
        let member = &found.member;
        let sign = match &found.in_path {
            Some(end) => {
                let word = end.word.as_ref()?;
                let signs = ["/", "-", ""].map(|after| format!("/{word}{after}"));
                signs.into_iter().find(|sign| href.contains(sign))?
            }
            None if names::is_paging(member) || names::says(member, "page cursor after next") => {
                format!("{member}=")
            }
            None => return None,
        };
        let place = Place::element(format!("a[href*='{sign}']"), None);
        Some(NextLink { place, text: Some(text), ..found })
    };
    let texts = || {
        links
            .iter()
            .map(|link| (link, page.text(*link).to_lowercase()))
            .filter(|it| it.1.len() < 24)
    };
    let by_word = || {
        texts().find_map(|(link, text)| {
            let word = WORDS.split(' ').find(|word| names::says(&text, word));
            by_text(
                link,
                LinkText::Holds(word.or(SIGNS.into_iter().find(|it| *it == text))?.to_owned()),
            )
        })
    };
    let by_number =
        || texts().filter(|it| it.1 == "2").find_map(|it| by_text(it.0, LinkText::PageNumber));
    links.iter().find_map(by_mark).or_else(by_number).or_else(by_word)
}

fn says_next(text: &str) -> bool {
    names::says(text, WORDS)
}

/// One that matches nothing on the last page, and no other link on a later one.
fn own_selector(page: &Page, link: ElementRef) -> Option<String> {
    let is_next = |step: &Step| says_next(&step.name);
    let name = tag(link);
    let mut candidates = vec![format!("{name}[rel~=next]")];
    candidates.extend(marks(page, link).into_iter().filter(is_next).map(|step| step.select));
    let above = parent(link).into_iter().flat_map(|it| marks(page, it)).filter(is_next);
    candidates.extend(above.map(|step| format!("{} > a", step.select)));
    for attr in ["aria-label", "title"] {
        let value = link.attr(attr).filter(|it| says_next(it) && page.secrets.is_plain(it));
        candidates.extend(value.map(|value| format!("a[{attr}='{value}']")));
    }
    let leads_there =
        |select: &String| page.first(select).is_some_and(|it| it.attr("href") == link.attr("href"));
    candidates.into_iter().find(leads_there)
}
