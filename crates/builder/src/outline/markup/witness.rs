//! Tells a list that is empty from one whose rows have changed their form.

use std::collections::HashSet;

use scraper::ElementRef;

use super::groups::Group;
use super::page::{Page, ancestors, first_in};
use super::selectors::plain_tag;

/// With fewer, a page that has no hits may well have the same tags.
const LEAST_ANCESTORS: usize = 3;
const MOST_ANCESTORS: usize = 6;

/// A selector that matches only while there are rows. `title` finds a row's link or name.
pub(super) fn select(page: &Page, group: &Group, title: Option<&str>) -> Option<String> {
    if !page.is_html {
        return None;
    }
    let rows: HashSet<_> = group.rows.iter().map(|row| row.id()).collect();
    let is_row = |it: ElementRef| rows.contains(&it.id());
    let is_inside = |it: &ElementRef| is_row(*it) || ancestors(*it).any(is_row);
    let is_only_in_rows = |select: &String| {
        let found = page.all(select);
        !found.is_empty() && found.iter().all(is_inside)
    };
    let by_class = title.filter(|it| it.contains('.') && !it.starts_with(':')).map(str::to_owned);
    let by_count = group.container.as_ref().map(|it| format!("{it} > :nth-child(3)"));
    let by_tags = by_tags(page, group, title).find(is_only_in_rows);
    let all = [by_class.filter(is_only_in_rows), by_count, by_tags];
    all.into_iter().flatten().reduce(|all, next| format!("{all}, {next}"))
}

/// The way to a second row's title, from ever further above. It outlasts new names for all classes.
fn by_tags(page: &Page, group: &Group, title: Option<&str>) -> impl Iterator<Item = String> {
    let row = group.rows[0];
    let title = title.and_then(|it| first_in(row, it)).unwrap_or(row);
    let inside = [title].into_iter().chain(ancestors(title)).take_while(|it| *it != row);
    let below = inside.fold(String::new(), |way, it| format!(" > {}{way}", plain_tag(page, it)));
    let second = format!("{0} ~ {0}{below}", plain_tag(page, row));
    let ways = ancestors(row).take(MOST_ANCESTORS).scan(second, move |way, above| {
        *way = format!("{} > {way}", plain_tag(page, above));
        Some(way.clone())
    });
    ways.skip(LEAST_ANCESTORS - 1)
}
