//! What a draft calls itself.

use serde_json::json;

use crate::support::*;

#[test]
fn the_thing_is_named_by_the_word_that_an_example_is_joined_to() {
    let site = |it: &Request| page(format!("<h1>Fault at {}</h1>", it.path()));
    let taught = Visit::to(&site).open("/issue7").build(&[("number", "7")]);
    assert_eq!(taught.json["id"], "shop.example/show-issue");
    assert_eq!(taught.built.notes, [""; 0]);
}

#[test]
fn a_form_that_names_no_thing_adds_no_page() {
    let site = |it: &Request| if it.method == "POST" { redirect("/") } else { page("") };
    let taught =
        Visit::to(&site).submit("/add", "what=Bean+poles").build(&[("what", "Bean poles")]);
    assert_eq!(taught.json["task"], "Add an item on shop.example");
}

#[test]
fn a_title_names_the_site_without_the_words_that_say_what_it_is() {
    for title in ["Trowel Server", "List of issues - Trowel issue tracker"] {
        let site = |it: &Request| match it.path() {
            "/" => typed("text/html", format!("<title>{title}</title>")),
            _ => data(json!({"products": products(&it.field("q"))})),
        };
        let visit = Visit::at("http://127.0.0.1:8080", &site).open("/").get("/search?q=tomato");
        assert_eq!(visit.build(&[("query", "tomato")]).json["id"], "trowel/search-products");
    }
}
