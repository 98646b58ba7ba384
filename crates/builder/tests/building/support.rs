use std::cell::RefCell;
use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;
use wield_builder::{Built, Capture, Examples, Recording, Stripped, Wishes, remote};
use wield_engine::{PageToken, Progress, Response, Run, Store, verify};
use wield_recipe::{ErrorCode, Failure, Recipe, Severity, Target};

pub const ORIGIN: &str = "https://www.shop.example";
pub const FORM: &str = "application/x-www-form-urlencoded";

pub const NAMES: [&str; 9] = [
    "Tomato seeds",
    "Basil pot",
    "Cherry tomato plant",
    "Garden hose",
    "Hose reel",
    "Tomato & basil kit",
    "Spade",
    "Hose \"Pro\" nozzle",
    "Gewächshaus",
];

/// The number from 1 and the name of each product that has `word` in its name.
pub fn found(word: &str) -> Vec<(usize, &'static str)> {
    let all = (1..).zip(NAMES);
    all.filter(|(_, name)| name.to_lowercase().contains(&word.to_lowercase())).collect()
}

pub fn products(word: &str) -> Vec<Value> {
    found(word)
        .iter()
        .map(|(id, name)| json!({"id": id, "name": name, "price": *id as f64 + 0.5}))
        .collect()
}

pub fn column(rows: &Value, name: &str) -> Value {
    rows.as_array()
        .unwrap_or_else(|| panic!("no rows: {rows}"))
        .iter()
        .map(|row| row[name].clone())
        .collect()
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Request {
    pub fn path(&self) -> &str {
        self.url.path()
    }

    /// Of the query or the form. It is empty if there is none.
    pub fn field(&self, name: &str) -> String {
        let mut all =
            self.url.query_pairs().chain(url::form_urlencoded::parse(self.body.as_bytes()));
        all.find(|(own, _)| own == name).map(|(_, value)| value.into_owned()).unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |it| &it.1)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

pub fn typed(content_type: &str, body: impl Into<String>) -> Response {
    let headers = vec![("content-type".to_owned(), content_type.to_owned())];
    Response { status: 200, headers, body: body.into().into(), ..Response::default() }
}

pub fn data(body: Value) -> Response {
    typed("application/json", body.to_string())
}

pub fn page(main: impl AsRef<str>) -> Response {
    let links = ["Home", "Offers", "About us", "Contact"]
        .map(|it| format!("<li><a href='/{it}'>{it}</a></li>"));
    let (links, main) = (links.concat(), main.as_ref());
    typed(
        "text/html",
        format!(
            "<!doctype html><title>Welcome</title><nav><ul>{links}</ul></nav><main>{main}</main><footer><ul>{links}</ul></footer>"
        ),
    )
}

pub fn status(status: u16) -> Response {
    Response { status, ..Response::default() }
}

pub fn with_header(mut response: Response, name: &str, value: &str) -> Response {
    response.headers.push((name.to_owned(), value.to_owned()));
    response
}

pub fn redirect(to: &str) -> Response {
    with_header(status(303), "location", to)
}

pub type Given<'a> = &'a [(&'a str, &'a str)];
pub type Site<'a> = &'a dyn Fn(&Request) -> Response;

/// A person's time on a site, as a browser would note it.
pub struct Visit<'a> {
    site: Site<'a>,
    origin: String,
    ms: i64,
    pub entries: Vec<Value>,
    /// Sent with the next request only.
    headers: Vec<(String, String)>,
}

impl<'a> Visit<'a> {
    pub fn to(site: Site<'a>) -> Self {
        Self::at(ORIGIN, site)
    }

    pub fn at(origin: &str, site: Site<'a>) -> Self {
        Self {
            site,
            origin: origin.to_owned(),
            ms: 1_790_000_000_000,
            entries: Vec::new(),
            headers: Vec::new(),
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn open(self, url: &str) -> Self {
        self.pause().request("document", "GET", url, "", "")
    }

    pub fn submit(self, url: &str, body: &str) -> Self {
        self.pause().request("document", "POST", url, FORM, body)
    }

    pub fn get(self, url: &str) -> Self {
        self.request("fetch", "GET", url, "", "")
    }

    pub fn send(self, method: &str, url: &str, body: Value) -> Self {
        self.request("fetch", method, url, "application/json", &body.to_string())
    }

    pub fn pause(mut self) -> Self {
        self.ms += 3000;
        self
    }

    pub fn request(
        mut self,
        kind: &str,
        method: &str,
        url: &str,
        content_type: &str,
        body: &str,
    ) -> Self {
        let url = Url::parse(&self.origin).unwrap().join(url).unwrap();
        let mut headers = std::mem::take(&mut self.headers);
        headers.push(("referer".to_owned(), format!("{}/", self.origin)));
        headers.extend(
            (!body.is_empty()).then(|| ("content-type".to_owned(), content_type.to_owned())),
        );
        let request = Request { method: method.to_owned(), url, headers, body: body.to_owned() };
        let response = (self.site)(&request);
        let pairs = |all: &[(String, String)]| {
            all.iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>()
        };
        self.ms += 20;
        self.entries.push(json!({
            "startedDateTime": jiff::Timestamp::from_millisecond(self.ms).unwrap(),
            "_resourceType": kind,
            "request": {"method": method, "url": request.url.as_str(), "headers": pairs(&request.headers), "postData": {"text": body}},
            "response": {
                "status": response.status,
                "headers": pairs(&response.headers),
                "content": {"size": response.body.len(), "text": str::from_utf8(&response.body).unwrap()},
            },
        }));
        match response.header("location").filter(|_| response.status > 300) {
            Some(to) => self.request(kind, "GET", &to, "", ""),
            None => self,
        }
    }

    pub fn har(&self) -> String {
        json!({"log": {"entries": self.entries}}).to_string()
    }

    /// As the recorder has it, with `more` of a capture's members.
    pub fn recorded(&self, mut more: Value) -> Stripped {
        let request = |(at, entry): (usize, &Value)| {
            let (sent, got) = (&entry["request"], &entry["response"]);
            let pairs = |all: &Value| {
                all.as_array()
                    .unwrap()
                    .iter()
                    .map(|it| json!([it["name"].as_str().unwrap().to_lowercase(), it["value"]]))
                    .collect::<Value>()
            };
            json!({
                "kind": if entry["_resourceType"] == "document" { "page" } else { "fetch" },
                "at": at, "page": self.origin, "method": sent["method"], "url": sent["url"],
                "request_headers": pairs(&sent["headers"]), "request_body": sent["postData"]["text"],
                "status": got["status"], "response_headers": pairs(&got["headers"]), "response_body": got["content"]["text"],
            })
        };
        more["requests"] = self.entries.iter().enumerate().map(request).collect();
        let capture: Capture = serde_json::from_value(more).unwrap();
        through_files(&wield_builder::strip(capture, &Examples::new()).unwrap())
    }

    pub fn try_build(&self, given: &[(&str, &str)], wishes: &Wishes) -> Result<Taught, Failure> {
        build(&strip(self.har().as_bytes(), given), given, wishes)
    }

    /// A read must also pass its own checks.
    pub fn build(&self, given: &[(&str, &str)]) -> Taught {
        let taught = self.try_build(given, &Wishes::default()).unwrap();
        if taught.json["effect"] == "read" && taught.json["tokens"].is_null() {
            assert_eq!(
                taught.failed_checks(self.site),
                Vec::<String>::new(),
                "{}",
                taught.built.recipe
            );
        }
        taught
    }
}

pub fn examples(given: &[(&str, &str)]) -> Examples {
    given.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect()
}

pub fn strip(file: &[u8], given: &[(&str, &str)]) -> Stripped {
    let Recording::Raw(capture) = wield_builder::read(file).unwrap() else { panic!("a trace") };
    through_files(&wield_builder::strip(capture, &examples(given)).unwrap())
}

fn through_files(stripped: &Stripped) -> Stripped {
    let trace = serde_json::to_vec_pretty(&stripped.trace).unwrap();
    let Recording::Trace(trace) = wield_builder::read(&trace).unwrap() else { panic!("no trace") };
    if let Err(refusal) = remote::draft(json!(trace).to_string().as_bytes()) {
        assert!(matches!(refusal, remote::Refusal::NoRecipe(_)), "{refusal:?}\n{}", json!(trace));
    }
    Stripped { trace, side: serde_json::from_value(json!(stripped.side)).unwrap() }
}

/// What a registry does with an order.
pub fn draft_elsewhere(order: &[u8]) -> Result<Vec<u8>, Failure> {
    match remote::draft(order) {
        Ok(draft) => Ok(json!(draft).to_string().into_bytes()),
        Err(refusal) => Err(Failure::new(ErrorCode::BuildFailed, refusal.message())),
    }
}

/// No draft may have a warning, and another machine must make the same of each trace.
pub fn build(
    stripped: &Stripped,
    given: &[(&str, &str)],
    wishes: &Wishes,
) -> Result<Taught, Failure> {
    let mut sendable = wishes.clone();
    (sendable.task, sendable.description, sendable.fields) = Default::default();
    assert_eq!(
        format!("{:#?}", remote::build(stripped, &examples(given), &sendable, draft_elsewhere)),
        format!("{:#?}", wield_builder::build(stripped, &examples(given), &sendable)),
    );
    let built = wield_builder::build(stripped, &examples(given), wishes)?;
    let mut problems = Recipe::lint(&built.recipe);
    problems.retain(|problem| problem.severity > Severity::Note);
    assert_eq!(problems, [], "{}", built.recipe);
    let (recipe, json) =
        (Recipe::parse(&built.recipe).unwrap(), serde_json::from_str(&built.recipe).unwrap());
    Ok(Taught {
        recipe: Arc::new(recipe),
        json,
        built,
        stored: Vec::new(),
        sent: RefCell::default(),
    })
}

pub struct Taught {
    pub built: Built,
    pub json: Value,
    recipe: Arc<Recipe>,
    /// What the page keeps.
    pub stored: Vec<(Store, &'static str, &'static str)>,
    /// By the last run.
    pub sent: RefCell<Vec<Request>>,
}

impl Taught {
    fn target(&self) -> Target {
        Target::resolve(&self.recipe.site, None, self.built.instance.as_slice()).unwrap()
    }

    pub fn try_run(&self, site: Site, params: Value) -> Result<Value, Failure> {
        let params = self.recipe.check_params(params)?;
        let mut run =
            Run::start(Arc::clone(&self.recipe), self.target(), params, jiff::Timestamp::now())?;
        let read_token = |token: &PageToken| {
            let kept = self.stored.iter().filter(|(store, ..)| *store == token.store);
            token.read(kept.map(|(_, name, value)| (*name, *value)))
        };
        self.sent.take();
        loop {
            let requests = match run.poll()? {
                Progress::Done(outcome) => return Ok(outcome.output),
                Progress::Ask(_) => continue,
                Progress::Send(requests) => requests,
            };
            for outgoing in requests {
                let sent = run.request(outgoing.id, read_token)?;
                let (method, url) = (sent.method.to_string(), Url::parse(&sent.url).unwrap());
                let request = Request {
                    method,
                    url,
                    headers: sent.headers,
                    body: sent.body.unwrap_or_default(),
                };
                self.sent.borrow_mut().push(request.clone());
                run.handle(outgoing.id, &site(&request))?;
            }
        }
    }

    pub fn run(&self, site: Site, params: Value) -> Value {
        self.try_run(site, params)
            .unwrap_or_else(|failure| panic!("{failure}\n{}", self.built.recipe))
    }

    pub fn last_sent(&self) -> Request {
        self.sent.borrow().last().unwrap().clone()
    }

    pub fn paths_sent(&self) -> Vec<String> {
        self.sent.borrow().iter().map(|it| format!("{} {}", it.method, it.path())).collect()
    }

    pub fn failed_checks(&self, site: Site) -> Vec<String> {
        let now = jiff::Timestamp::now();
        let params = verify::example_params(&self.recipe, now).unwrap();
        let checks = verify::checks(
            &self.recipe,
            &self.target(),
            &params,
            &self.run(site, params.clone()),
            now,
        );
        checks.into_iter().filter(|check| !check.passed).map(|check| check.expression).collect()
    }
}
