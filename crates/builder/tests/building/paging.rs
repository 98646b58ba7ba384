//! Each way of paging gives all nine products, in three requests.

use serde_json::{Value, json};
use wield_engine::Response;

use crate::support::*;

const SIZE: usize = 4;

/// The recorded word has six hits, and the other nine.
fn hits(request: &Request, skipped: usize) -> (Vec<Value>, usize, bool) {
    let all = products("");
    let all = if request.url.as_str().contains("all") || request.body.contains("\"all\"") {
        &all[..]
    } else {
        &all[..6]
    };
    (all.iter().skip(skipped).take(SIZE).cloned().collect(), all.len(), skipped + SIZE < all.len())
}

fn number(request: &Request, name: &str, default: usize) -> usize {
    request.field(name).parse().unwrap_or(default)
}

fn assert_pages(visit: Visit, site: Site) {
    let taught = visit.build(&[("query", "some")]);
    let output = taught.run(site, json!({"query": "all"}));
    let rows = &output[taught.built.list.as_ref().unwrap()];
    assert_eq!(column(rows, "name"), json!(NAMES), "{}", taught.built.recipe);
    assert_eq!(taught.paths_sent().len(), 3, "{}", taught.built.recipe);
}

#[test]
fn by_number_or_offset() {
    let by_number = |request: &Request| hits(request, (number(request, "page", 1) - 1) * SIZE);
    let sites: [(&str, Site); 7] = [
        ("page=1&per_page=4", &|it| {
            data(json!({"items": by_number(it).0, "count": by_number(it).0.len()}))
        }),
        ("page=1", &|it| data(json!({"items": by_number(it).0, "hasMore": by_number(it).2}))),
        ("page=1", &|it| {
            with_header(
                data(json!(by_number(it).0)),
                "x-total-pages",
                &by_number(it).1.div_ceil(SIZE).to_string(),
            )
        }),
        ("", &|it| {
            data(
                json!({"items": by_number(it).0, "page": number(it, "page", 1), "page_size": SIZE, "total": by_number(it).1}),
            )
        }),
        ("page=0&size=4", &|it| {
            data(
                json!({"content": hits(it, number(it, "page", 0) * SIZE).0, "totalElements": hits(it, 0).1}),
            )
        }),
        ("offset=0&limit=4", &|it| {
            data(json!({"items": hits(it, number(it, "offset", 0)).0, "total": hits(it, 0).1}))
        }),
        ("page%5Boffset%5D=0&page%5Blimit%5D=4", &|it| {
            data(json!({"data": hits(it, number(it, "page[offset]", 0)).0}))
        }),
    ];
    for (query, site) in sites {
        assert_pages(Visit::to(site).get(&format!("/api/search?q=some&{query}")), site);
    }
}

#[test]
fn by_a_link_in_json_in_a_header_or_on_the_page() {
    let page_of = |request: &Request| {
        let (rows, _, has_more) = hits(request, number(request, "from", 0));
        (
            rows,
            has_more.then(|| {
                format!(
                    "/search?q={}&from={}",
                    request.field("q"),
                    number(request, "from", 0) + SIZE
                )
            }),
        )
    };
    let sites: [&dyn Fn(&Request) -> Response; 3] = [
        &|it| data(json!({"results": page_of(it).0, "next": page_of(it).1})),
        &|it| {
            with_header(
                data(json!(page_of(it).0)),
                "link",
                &page_of(it).1.map_or("</>; rel=\"first\"".into(), |to| {
                    format!("</>; rel=\"first\", <{to}>; rel=\"next\"")
                }),
            )
        },
        &|it| {
            let row = |it: &Value| {
                format!(
                    "<li class=hit><span class=name>{}</span> <b>{}</b></li>",
                    it["name"].as_str().unwrap(),
                    it["id"]
                )
            };
            let next = page_of(it)
                .1
                .map_or(String::new(), |to| format!("<a class=next href='{to}'>Next</a>"));
            page(format!(
                "<ul>{}</ul><div class=pagination>{next}</div>",
                page_of(it).0.iter().map(row).collect::<String>()
            ))
        },
    ];
    for site in sites {
        assert_pages(Visit::to(site).get("/search?q=some"), site);
    }
}

#[test]
fn by_a_link_that_only_its_text_tells_apart() {
    for says_next in [true, false] {
        let site = |request: &Request| {
            let at = number(request, "p", 1);
            let (rows, total, _) = hits(request, (at - 1) * SIZE);
            let link = |to: usize| {
                let text = if !says_next {
                    to.to_string()
                } else if to == at + 1 {
                    "Weiter »".into()
                } else {
                    "Elsewhere".into()
                };
                format!("<a href='?q={}&amp;p={to}'>{text}</a> ", request.field("q"))
            };
            let row = |it: &Value| {
                format!(
                    "<li class=hit><span class=name>{}</span> <b>{}</b></li>",
                    it["name"].as_str().unwrap(),
                    it["id"]
                )
            };
            let links: String = (1..=total.div_ceil(SIZE)).map(link).collect();
            page(format!(
                "<ul>{}</ul><div class=pager>{links}</div>",
                rows.iter().map(row).collect::<String>()
            ))
        };
        assert_pages(Visit::to(&site).get("/search?q=some"), &site);
    }
}

#[test]
fn a_last_page_that_comes_again_adds_no_rows() {
    let site = |it: &Request| data(json!(hits(it, (number(it, "page", 1).min(2) - 1) * SIZE).0));
    let taught =
        Visit::to(&site).get("/api/search?q=some&page=1&limit=4").build(&[("query", "some")]);
    assert_eq!(
        column(&taught.run(&site, json!({"query": "all"}))["results"], "name"),
        json!(NAMES[..8])
    );
}

#[test]
fn by_a_cursor_that_the_request_names_or_the_second_page_shows() {
    let cursor = |skipped: usize| format!("c7Hq2xK9pL4m{skipped}");
    let skipped =
        |text: &str| text.strip_prefix("c7Hq2xK9pL4m").map_or(0, |it| it.parse().unwrap());
    let graphql = |request: &Request| {
        let at = skipped(request.json()["variables"]["after"].as_str().unwrap_or_default());
        let (rows, _, has_more) = hits(request, at);
        data(
            json!({"data": {"products": {"nodes": rows, "pageInfo": {"hasNextPage": has_more, "endCursor": cursor(at + SIZE)}}}}),
        )
    };
    let query =
        "query($q: String, $after: String) { products(q: $q, after: $after) { nodes { id } } }";
    assert_pages(
        Visit::to(&graphql).send(
            "POST",
            "/graphql",
            json!({"query": query, "variables": {"q": "some", "after": null}}),
        ),
        &graphql,
    );

    let site = |request: &Request| {
        let at = skipped(&request.field("marker"));
        let (rows, _, has_more) = hits(request, at);
        data(json!({"items": rows, "more": has_more.then(|| cursor(at + SIZE))}))
    };
    assert_pages(
        Visit::to(&site)
            .get("/api/search?q=some")
            .pause()
            .get(&format!("/api/search?q=some&marker={}", cursor(SIZE))),
        &site,
    );
}

#[test]
fn by_a_number_that_only_the_second_page_shows() {
    let site =
        |request: &Request| data(json!(hits(request, (number(request, "p", 1) - 1) * SIZE).0));
    assert_pages(
        Visit::to(&site).get("/api/search?q=some").pause().get("/api/search?q=some&p=2"),
        &site,
    );
}

#[test]
fn with_no_sign_of_where_a_list_ends_it_reads_one_page_and_says_so() {
    let site = |request: &Request| data(json!(hits(request, 0).0));
    let taught = Visit::to(&site).get("/api/search?q=some&page=1").build(&[("query", "some")]);
    assert_eq!(taught.json["steps"][0].get("paginate"), None);
    assert!(taught.json["description"].as_str().unwrap().contains("It reads one page."));
}

/// A page of hits, with the link that `next` makes of the next page's number.
fn listing(request: &Request, at: usize, next: impl Fn(usize) -> String) -> Response {
    let (rows, _, has_more) = hits(request, (at - 1) * SIZE);
    let row = |it: &Value| {
        let name = it["name"].as_str().unwrap();
        format!("<li class=hit><span class=name>{name}</span> <b>{}</b></li>", it["id"])
    };
    let rows: String = rows.iter().map(row).collect();
    let next = if has_more { next(at + 1) } else { String::new() };
    page(format!("<ul>{rows}</ul><div class=pager>{next}</div>"))
}

#[test]
fn by_a_link_that_also_names_the_size_of_a_page() {
    let site = |it: &Request| {
        listing(it, number(it, "@startwith", 0) / SIZE + 1, |to| {
            let (start, word) = ((to - 1) * SIZE, it.field("q"));
            format!("<a href='?@startwith={start}&amp;@pagesize=4&amp;q={word}'>next</a>")
        })
    };
    assert_pages(Visit::to(&site).open("/search?q=some"), &site);
}

#[test]
fn by_a_link_to_the_page_that_a_fragment_is_part_of() {
    let site = |it: &Request| {
        let link =
            |to| format!("<a class=next href='/search/?q={}&amp;p={to}'>›</a>", it.field("q"));
        listing(it, number(it, "p", 1), link)
    };
    assert_pages(Visit::to(&site).get("/search/results/?q=some"), &site);
}

#[test]
fn by_a_link_with_the_number_in_its_path() {
    let forms = [
        ("/tag/WORD/", "/tag/WORD/page/N/", "<a class='next page-numbers' href='URL'>Next</a>"),
        ("/tag/WORD", "/tag/WORD/page-N", "<a href='URL'>Older posts</a>"),
        ("/search/WORD", "/search/WORD/N", "<a rel=next href='URL'>›</a>"),
        ("/search/WORD/1", "/search/WORD/N", "<a rel=next href='URL'>›</a>"),
        ("/blog/?s=WORD", "/blog/page/N/?s=WORD", "<a href='URL'>N</a>"),
        ("/hits/page/1?q=WORD", "/hits/page/N?q=WORD", "<a href='URL'>Next</a>"),
        ("/?s=WORD", "/page/N/?s=WORD", "<a class=next href='URL'>Next</a>"),
    ];
    for (first, later, link) in forms {
        let address = |form: &str, word: &str, at: usize| {
            form.replace("WORD", word).replace('N', &at.to_string())
        };
        let site = |it: &Request| {
            let asked = &it.url[url::Position::BeforePath..];
            let word = if asked.contains("all") { "all" } else { "some" };
            let is_asked = |at: &usize| {
                asked == address(later, word, *at) && (*at > 1 || first.starts_with("/?"))
                    || *at == 1 && asked == address(first, word, 1)
            };
            let next = |to: usize| {
                link.replace(">N<", &format!(">{to}<")).replace("URL", &address(later, word, to))
            };
            (1..=3).find(is_asked).map_or(status(404), |at| listing(it, at, next))
        };
        let visit = || Visit::to(&site).open(&address(first, "some", 1));
        assert_pages(visit(), &site);
        assert_pages(visit().open(&address(later, "some", 2)), &site);
    }
}

#[test]
fn a_link_to_the_next_thing_is_no_next_page() {
    let site = |it: &Request| listing(it, 1, |_| "<a rel=next href='/orders/2'>Next</a>".into());
    let taught = Visit::to(&site).open("/orders/1").build(&[]);
    assert_eq!(taught.run(&site, json!({}))["orders"].as_array().unwrap().len(), SIZE);
    assert_eq!(taught.json["steps"][0].get("paginate"), None);
}

#[test]
fn by_a_link_whose_member_is_called_next() {
    let site = |it: &Request| {
        let link = |to| format!("<a href='?q={}&amp;_next={to}'>Next page</a>", it.field("q"));
        listing(it, number(it, "_next", 1), link)
    };
    assert_pages(Visit::to(&site).open("/search?q=some"), &site);
}

#[test]
fn by_a_cursor_that_the_page_keeps_in_its_storage() {
    let cursor = |skipped: usize| format!("c7Hq2xK9pL4m{skipped}");
    let site = |it: &Request| {
        let at = (0..9).find(|at| cursor(*at) == it.field("page_token")).unwrap_or(0);
        let (rows, _, has_more) = hits(it, at);
        data(json!({"items": rows, "next_page_token": has_more.then(|| cursor(at + SIZE))}))
    };
    let kept = json!({"origin": ORIGIN, "store": "session_storage", "key": "pages", "value": cursor(SIZE)});
    let stripped = Visit::to(&site).get("/api/search?q=some").recorded(json!({"stored": [kept]}));
    let taught = build(&stripped, &[("query", "some")], &Default::default()).unwrap();
    assert_eq!(
        column(&taught.run(&site, json!({"query": "all"}))["results"], "name"),
        json!(NAMES)
    );
}
