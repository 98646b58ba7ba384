use serde_json::{Value, json};

use crate::support::*;

/// `row` stands once for each issue, in place of `ROWS`.
fn page(frame: &'static str, row: &'static str) -> impl Fn(&[Issue]) -> String {
    move |all| {
        let rows = all.iter().map(|it| {
            (row.replace("ID", &it.id.to_string()).replace("TITLE", &it.title))
                .replace("AUTHOR", it.author)
                .replace("REVIEWER", it.reviewer)
                .replace("DAY", &it.created.to_string())
        });
        frame.replace("ROWS", &rows.collect::<String>())
    }
}

fn listing(select: &str, fields: Value) -> Value {
    search(json!({"html": {"rows": {"select": select, "all": true, "fields": fields}}}))
}

fn cards() -> (Value, impl Fn(&[Issue]) -> String) {
    let fields = json!({
        "title": "a.title", "url": {"select": "a.title", "attr": "href"}, "author": "span.author",
        "created": {"select": "time", "attr": "datetime"},
    });
    let before = page(
        "<html><ul class=menu><li><a href=/a>Home</a><li><a href=/b>Help</a></ul><div class=list>ROWS</div>",
        "<div class=item><a class=title href=/i/ID>TITLE</a><span class=author>AUTHOR</span><time datetime=DAY>then</time></div>",
    );
    (listing("div.list > div.item", fields), before)
}

#[test]
fn mends_classes_tags_and_attributes() {
    for (frame, row) in [
        (
            "<html><ol id=hits>ROWS</ol>",
            "<li><h3 class=card__heading><a href=/i/ID>TITLE</a></h3><b class=byline>AUTHOR</b><i class=card__reviewer>REVIEWER</i><span data-created=DAY></span>",
        ),
        (
            "<html><main class=x7f2a>ROWS</main>",
            "<p class=css-1a2b3><a class=css-9z8y7 href=/i/ID>TITLE</a><span class=css-4q5w6>AUTHOR</span><time datetime=DAY></time>",
        ),
        (
            "<html><table><tr><th>Author<th>Subject<th>Created</tr>ROWS</table>",
            "<tr><td>AUTHOR<td><a href=/i/ID>TITLE</a><td>DAY",
        ),
    ] {
        let (recipe, before) = cards();
        mends(&recipe, before, page(frame, row));
    }
}

#[test]
fn the_sign_that_there_are_rows_follows_its_list() {
    let (mut recipe, before) = cards();
    recipe["steps"][0]["extract"]["html"]["any"] = "div.list > :nth-child(3)".into();
    recipe["output"]["value"] =
        "{rows: if(steps.search.any && !(steps.search.rows), `null`, steps.search.rows)}".into();
    let after = |all: &[Issue]| before(all).replace("class=list", "class=results");
    let mending = mended(&mut verified(&recipe, &|_| before(&issues(0))), &|_| after(&issues(0)));
    assert_eq!(run(&mending.recipe, &|_| after(&[])).0, Ok(json!({"rows": []})));
    assert!(
        run(&mending.recipe, &|_| after(&issues(0)).replace("class=item", "class=hit")).0.is_err()
    );
}

#[test]
fn a_sign_by_tags_stays_while_it_finds_only_rows() {
    let (mut recipe, before) = cards();
    let sign = "div.list > :nth-child(3), div ~ div > a";
    recipe["steps"][0]["extract"]["html"]["any"] = sign.into();
    recipe["output"]["value"] =
        "{rows: if(steps.search.any && !(steps.search.rows), `null`, steps.search.rows)}".into();
    let mend = |after: &dyn Fn(&[Issue]) -> String| {
        mended(&mut verified(&recipe, &|_| before(&issues(0))), &|_| after(&issues(0))).recipe
    };
    let renamed = |all: &[Issue]| before(all).replace("class=list", "class=results");
    let renamed_again = renamed(&issues(0)).replace("class=", "class=new-");
    assert!(run(&mend(&renamed), &|_| renamed_again.clone()).0.is_err());

    let footer = "<footer><div>Garden</div><div><a href=/help>Help</a></div></footer>";
    let with_footer = |all: &[Issue]| renamed(all) + footer;
    assert_eq!(run(&mend(&with_footer), &|_| with_footer(&[])).0, Ok(json!({"rows": []})));
}

fn table() -> Value {
    listing("tbody > tr", json!({"title": "td:nth-child(1)", "author": "td:nth-child(2)"}))
}

const HEADED: &str = "<html><table><thead><tr><th>Title<th>Author<th>Reviewer<tbody>ROWS</table>";
const BARE: &str = "<html><table>ROWS</table>";
const CELLS: &str = "<tr><td>TITLE<td>AUTHOR<td>REVIEWER";

#[test]
fn finds_columns_that_silently_swapped() {
    let swapped = "<html><table><thead><tr><th>Title<th>Reviewer<th>Author<tbody>ROWS</table>";
    mends(&table(), page(HEADED, CELLS), page(swapped, "<tr><td>TITLE<td>REVIEWER<td>AUTHOR"));
    mends(&table(), page(BARE, "<tr><td>TITLE<td>AUTHOR"), page(BARE, "<tr><td>AUTHOR<td>TITLE"));

    let mut repair = verified(&table(), &|_| page(BARE, CELLS)(&issues(0)));
    let mending =
        mended(&mut repair, &|_| page(BARE, "<tr><td>TITLE<td>REVIEWER<td>AUTHOR")(&issues(2)));
    assert!(mending.changes[0].contains("from `:scope > td:nth-child(3)`"), "{mending:?}");
}

#[test]
fn after_one_column_has_moved_none_is_trusted_for_its_place() {
    let fields =
        json!({"title": "td:nth-child(1)", "id": "td:nth-child(2)", "author": "td:nth-child(3)"});
    let before = page(BARE, "<tr><td>TITLE<td>ID<td>AUTHOR<td>REVIEWER");
    let mut repair = verified(&listing("tr", fields), &|_| before(&issues(0)));
    let after = page(BARE, "<tr><td>ID<td>TITLE<td>REVIEWER<td>AUTHOR");
    assert_eq!(asked(&mut repair, &|_| after(&issues(50))).about, "search.rows.author");
}

#[test]
fn the_next_column_does_not_stand_in_for_one_that_is_gone() {
    let fewer = "<html><table><thead><tr><th>No.<th>Reviewer<th>Title<tbody>ROWS</table>";
    let mut repair = verified(&table(), &|_| page(HEADED, CELLS)(&issues(0)));
    for first in [0, 50] {
        let found = verdict(&mut repair, &|_| {
            page(fewer, "<tr><td>ID<td>REVIEWER<td>TITLE")(&issues(first))
        });
        assert!(found.unwrap_err().message.contains("`search.rows.author` is gone"));
    }
}

#[test]
fn notices_what_moves_into_the_place_of_an_optional_field() {
    let sometimes =
        |frame, row| move |all: &[Issue]| page(frame, row)(all).replace("<i class=by>emil</i>", "");
    let list = "<html><div class=list>ROWS</div>";
    mends(
        &listing("p", json!({"title": "b", "by": "i:nth-of-type(1)"})),
        sometimes(list, "<p><b>TITLE</b><i class=by>AUTHOR</i>"),
        sometimes(list, "<p><b>TITLE</b><i class=by>AUTHOR</i><i class=note>REVIEWER</i>"),
    );

    let before = sometimes(BARE, "<tr><td>TITLE<td><i class=by>AUTHOR</i>");
    let after = sometimes(BARE, "<tr><td>TITLE<td>REVIEWER<td><i class=by>AUTHOR</i>");
    let nameless = |text: String| text.replace("<i class=by>", "");
    let mut repair = verified(&table(), &|_| nameless(before(&issues(0))));
    assert_eq!(asked(&mut repair, &|_| nameless(after(&issues(50)))).about, "search.rows.author");
}

#[test]
fn two_nameless_lookalikes_are_a_question() {
    let (recipe, before) = cards();
    let after = page(
        "<html><div class=list>ROWS</div>",
        "<div class=item><a class=title href=/i/ID>TITLE</a><b class=a1b2c>REVIEWER</b><b class=d3e4f>AUTHOR</b><time datetime=DAY></time></div>",
    );
    let question = asked(&mut verified(&recipe, &|_| before(&issues(0))), &|_| after(&issues(50)));
    assert_eq!((&*question.about, question.options.len()), ("search.rows.author", 2));
}

#[test]
fn mends_xml_and_a_page_of_one_thing() {
    let feed = json!({"select": "channel > item", "all": true, "fields": {"title": "title", "by": "creator"}});
    mends(
        &search(json!({"xml": {"rows": feed}})),
        page(
            "<rss><channel>ROWS</channel></rss>",
            "<item><title>TITLE</title><creator>AUTHOR</creator></item>",
        ),
        page(
            "<feed>ROWS</feed>",
            "<entry><title>TITLE</title><author><name>AUTHOR</name></author></entry>",
        ),
    );
    let first =
        |row| move |all: &[Issue]| page("<html><h1 class=logo>Garden</h1>ROWS", row)(&all[..1]);
    mends(
        &search(json!({"html": {"title": "h2.title", "author": "dd:nth-child(2)"}})),
        first("<h2 class=title>TITLE</h2><dl><dt>Author<dd>AUTHOR<dt>Reviewer<dd>REVIEWER</dl>"),
        first("<h2 id=subject>TITLE</h2><dl><dt>Reviewer<dd>REVIEWER<dt>Author<dd>AUTHOR</dl>"),
    );
}

#[test]
fn a_single_value_is_not_taken_on_its_looks_alone() {
    let recipe = search(json!({"html": {"title": "h1", "price": "span.price"}}));
    let page = |price: &str| format!("<h1>Rote Tomate</h1><div>{price}</div><p>Sofort lieferbar");
    for today in [
        "<span class=css-1x9k2>14,90 €</span>",
        "<del class=price>22,49 €</del> <span class=aktion>19,49 €</span>",
        "<aside><span class=price>11,11 €</span></aside> <span class=price>22,49 €</span>",
    ] {
        let mut repair = verified(&recipe, &|_| page("<span class=price>22,49 €</span>"));
        assert_eq!(asked(&mut repair, &|_| page(today)).about, "search.price");
    }
}
