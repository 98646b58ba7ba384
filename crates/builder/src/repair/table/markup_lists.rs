//! The places in a page where like elements stand side by side.

use indexmap::IndexMap;
use scraper::ElementRef;

use super::selectors::{classes, namings, tag};
use super::{ListPlace, Page};

const NO_ROWS: [&str; 9] = ["br", "link", "meta", "path", "script", "source", "style", "td", "th"];

/// In nodes. Larger ones are the parts of a page.
const LARGEST_ROW: usize = 400;

/// The largest come first.
pub(super) fn of(page: &Page) -> Vec<ListPlace> {
    let mut lists: IndexMap<String, (Vec<String>, usize)> = IndexMap::new();
    for parent in page.tree.root_element().descendent_elements() {
        let mut by_tag: IndexMap<&str, Vec<ElementRef>> = IndexMap::new();
        for child in parent.child_elements().filter(|it| !NO_ROWS.contains(&tag(*it))) {
            by_tag.entry(tag(child)).or_default().push(child);
        }
        for (tag, siblings) in by_tag.iter().filter(|(_, siblings)| siblings.len() > 1) {
            let (around, outer_name) = container(parent, page.base.is_none());
            let size: usize = siblings.iter().map(|it| it.descendants().count()).sum();
            for class in
                row_classes(siblings).into_iter().filter(|_| size < LARGEST_ROW * siblings.len())
            {
                let has_heading = *tag == "tr" && siblings.iter().any(|it| !has_cell(*it));
                let row = match class {
                    Some(class) => format!("{tag}.{class}"),
                    None if has_heading => "tr:has(td)".to_owned(),
                    None => (*tag).to_owned(),
                };
                let own = class.or(page.base.is_none().then_some(tag)).unwrap_or_default();
                let names = vec![format!("{outer_name} {own}")];
                lists.entry(format!("{around} > {row}")).or_insert((names, 0)).1 += size;
            }
        }
    }
    lists.sort_by(|_, (_, one), _, (_, other)| other.cmp(one));
    lists.into_iter().map(|(path, (names, _))| ListPlace { path, names }).collect()
}

fn has_cell(row: ElementRef) -> bool {
    row.child_elements().any(|cell| tag(cell) == "td")
}

/// A class that all have. Else each that several have, and `None` if several have no such class.
fn row_classes<'a>(siblings: &[ElementRef<'a>]) -> Vec<Option<&'a str>> {
    let mut holders: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for (at, sibling) in siblings.iter().enumerate() {
        classes(*sibling).for_each(|class| holders.entry(class).or_default().push(at));
    }
    holders.retain(|_, holders| holders.len() > 1);
    holders.sort_by(|_, one, _, other| other.len().cmp(&one.len()));
    let (mut covered, mut chosen) = (vec![false; siblings.len()], Vec::new());
    for (class, holders) in holders {
        if holders.iter().any(|at| !covered[*at]) {
            holders.iter().for_each(|at| covered[*at] = true);
            chosen.push(Some(class));
        }
    }
    if covered.iter().filter(|is_covered| !**is_covered).count() > 1 {
        chosen.push(None);
    }
    chosen
}

/// A selector that starts at the nearest element with a name, and that name.
fn container(parent: ElementRef, is_xml: bool) -> (String, String) {
    if is_xml {
        return (tag(parent).to_owned(), tag(parent).to_owned());
    }
    let mut steps = Vec::new();
    let mut name = String::new();
    for element in [parent].into_iter().chain(parent.ancestors().filter_map(ElementRef::wrap)) {
        if let Some(naming) = namings(element).into_iter().next() {
            steps.push(naming.selector);
            name = naming.name;
            break;
        }
        steps.push(tag(element).to_owned());
        if ["aside", "footer", "header", "nav"].contains(&tag(element)) {
            name = tag(element).to_owned();
        }
        if !name.is_empty() || ["body", "main"].contains(&tag(element)) {
            break;
        }
    }
    steps.reverse();
    (steps.join(" > "), name)
}
