//! Times whole runs on a large JSON answer beside `serde_json`'s parse of it, and prints the
//! medians as JSON for `benches/reading.js`.

#[path = "../tests/support/mod.rs"]
mod support;

use std::hint::black_box;
use std::time::Instant;

use serde_json::{Value, json};
use support::{now, prepare, typed};
use wield_engine::{Progress, Run};

const ROUNDS: usize = 41;
const ROW: &str =
    "{title: title, price_eur: price.amount, url: join('', ['https://www.example.org', path])}";
const WHOLE_ROW: &str = "{id: id, title: title, url: path, price_eur: price.amount, \
    currency: price.currency, ad: sponsored, tags: tags, seller: seller}";

fn main() {
    let ways = [
        // As the reference recipe does it.
        (
            "filtered in `extract`, reshaped in `output`",
            "results[?!sponsored]".to_owned(),
            format!("steps.a.items[].{ROW}"),
        ),
        ("all in `extract`", format!("results[?!sponsored].{ROW}"), "steps.a.items".to_owned()),
        ("every member kept", "results".to_owned(), format!("steps.a.items[].{WHOLE_ROW}")),
    ];
    let [small, large] = [500 << 10, 5 << 20].map(answer);
    let results = ways.map(|(name, extract, output)| {
        let row_schema = json!({"required": ["title", "url"], "properties": {"price_eur": {"type": "number"}}});
        let (recipe, target) = prepare(json!({
            "steps": [{
                "id": "a",
                "request": {"method": "GET", "url": "/"},
                "expect": {"check": "!(response.json.error)"},
                "extract": {"json": {"total": "meta.total", "items": extract}},
            }],
            "output": {"value": format!("{{items: {output}}}"), "schema": {"properties": {"items": {"items": row_schema}}}},
        }));
        let run = |response| {
            let mut run = Run::start(recipe.clone(), target.clone(), json!({}), now()).unwrap();
            run.poll().unwrap();
            run.handle(1, response).unwrap();
            let Ok(Progress::Done(outcome)) = run.poll() else { panic!("the run failed") };
            assert!(outcome.output["items"][100]["url"].is_string());
        };
        let parse = || drop(black_box(serde_json::from_slice::<Value>(&large.body).unwrap()));
        let [parse, small_run, large_run] = medians([&parse, &|| run(&small), &|| run(&large)]);
        let growth = (large_run / large.body.len() as f64) / (small_run / small.body.len() as f64);
        json!({"name": name, "parse": parse, "run": large_run, "growth": growth})
    });
    println!("{}", json!(results));
}

/// A shop's search results, of just under `size` bytes.
fn answer(size: usize) -> wield_engine::Response {
    let item = |n: usize| {
        json!({
            "id": 1_000_000 + n,
            "title": format!("Trekkingrad {n}, 28 Zoll, \"wie neu\""),
            "path": format!("/items/{n}"),
            "price": {"amount": (n % 900) as f64 + 0.99, "currency": "EUR"},
            "sponsored": n.is_multiple_of(10),
            "tags": ["rad", "gebraucht"],
            "seller": {"name": "Gärtnerei Grün", "rating": 4.5},
        })
    };
    let count = size / (item(99_999).to_string().len() + 1);
    let body =
        json!({"meta": {"total": count}, "results": (0..count).map(item).collect::<Value>()});
    typed("application/json", body.to_string())
}

/// In milliseconds. They take turns, so that a change in the machine's load hits all alike.
fn medians<const N: usize>(contenders: [&dyn Fn(); N]) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for round in 0..ROUNDS {
        for which in (0..N).map(|turn| (round + turn) % N) {
            let start = Instant::now();
            contenders[which]();
            times[which].push(start.elapsed().as_secs_f64() * 1000.0);
        }
    }
    times.map(|mut each| {
        each.sort_by(f64::total_cmp);
        each[ROUNDS / 2]
    })
}
