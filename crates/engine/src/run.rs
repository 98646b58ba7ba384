use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;
use wield_recipe::expression::{Expression, Reference, is_truthy, weight};
use wield_recipe::format::{Method, Step};
use wield_recipe::request::{self, HttpRequest};
use wield_recipe::template::Holes;
use wield_recipe::{ErrorCode, Failure, Recipe, Target, limits};

use crate::reading::Reader;
use crate::scope::Scope;
use crate::{Response, failures, login};

/// Numbers the requests of one run, from 1.
pub type RequestId = usize;

/// One run of one recipe. After any error it is over.
pub struct Run {
    recipe: Arc<Recipe>,
    target: Target,
    scope: Scope,
    steps: Vec<StepState>,
    in_flight: BTreeMap<RequestId, Flight>,
    unsent: Vec<Outgoing>,
    requests: usize,
    extracted_bytes: usize,
    truncated: bool,
}

#[derive(Debug)]
pub enum Progress {
    /// Send these at once. It is empty while the run only waits for answers.
    Send(Vec<Outgoing>),
    Done(Outcome),
}

#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    pub output: Value,
    /// A step stopped at `max_pages` with pages left.
    pub truncated: bool,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Outgoing {
    pub id: RequestId,
    pub step: String,
    pub http: HttpRequest,
    /// Enough for a host to build `http` by itself, as the extension does.
    pub source: Source,
}

#[derive(Debug)]
pub enum Source {
    Holes(Holes),
    RedirectOf(RequestId),
}

enum StepState {
    Waiting,
    /// One place for each request so far, empty until it is answered.
    Running(Vec<Option<Value>>),
    Done,
}

struct Flight {
    step: usize,
    place: usize,
    /// The value of `item` or `page`.
    turn: Value,
    http: HttpRequest,
}

impl Run {
    /// Makes every check that needs no answer from the site.
    pub fn start(
        recipe: Arc<Recipe>,
        target: Target,
        params: Value,
        now: jiff::Timestamp,
    ) -> Result<Self, Failure> {
        recipe.check_runnable()?;
        let run = Self {
            scope: Scope::new(recipe.check_params(params)?, &target, now),
            steps: recipe.steps.iter().map(|_| StepState::Waiting).collect(),
            in_flight: BTreeMap::new(),
            unsent: Vec::new(),
            requests: 0,
            extracted_bytes: 0,
            truncated: false,
            recipe,
            target,
        };
        run.recipe.steps.iter().try_for_each(|step| run.rehearse(step))?;
        Ok(run)
    }

    pub fn poll(&mut self) -> Result<Progress, Failure> {
        for position in 0..self.steps.len() {
            if self.is_ready(position) {
                self.begin_step(position)?;
            }
        }
        if !self.in_flight.is_empty() {
            return Ok(Progress::Send(std::mem::take(&mut self.unsent)));
        }
        let value = &self.recipe.output.value;
        let output = value
            .evaluate(self.scope.root())
            .map_err(|error| failures::evaluation(value, &error, failures::site_changed))?;
        match self.recipe.output_problem(&output) {
            Some(problem) => Err(failures::site_changed(&problem)),
            None => Ok(Progress::Done(Outcome { output, truncated: self.truncated })),
        }
    }

    /// Takes the answer to a request. An id that is not in flight is ignored.
    pub fn handle(&mut self, id: RequestId, response: &Response) -> Result<(), Failure> {
        let Some(mut flight) = self.in_flight.remove(&id) else { return Ok(()) };
        let recipe = Arc::clone(&self.recipe);
        let step = &recipe.steps[flight.step];
        if response.body.len() > limits::RESPONSE_BYTES {
            return Err(failures::too_large(step));
        }
        let location = response.location().map(|to| Url::parse(&flight.http.url)?.join(to));
        if let Some(Ok(to)) = &location {
            if login::is_login_page(&recipe.site, &self.target, to) {
                return Err(login::login_required(&recipe.site, &self.target));
            }
            if self.target.allows(to) {
                flight.http.redirect(to);
                return self.send(flight, Source::RedirectOf(id));
            }
        }
        let (site, target, url) = (&recipe.site, &self.target, flight.http.url.as_str());
        let reader = Reader { site, target, step, url, response };
        let reading =
            self.scope.with(turn_name(step), &mut flight.turn, |scope| reader.read(scope));
        let reading = match (reading, location) {
            (Err(failure), _) if failure.code == ErrorCode::LoginRequired => return Err(failure),
            (_, Some(to)) => return Err(failures::redirected_away(step, to.ok().as_ref())),
            (reading, None) => reading?,
        };
        match weight(&reading.extracted).map(|bytes| bytes + self.extracted_bytes) {
            Some(total) if total <= limits::EXTRACTED_BYTES => self.extracted_bytes = total,
            _ => return Err(failures::extracts_too_much(step)),
        }
        if let (Some(cursor), Some(paginate)) = (reading.next, &step.paginate) {
            let pages = flight.place + 1;
            if pages < paginate.max_pages {
                self.add_request(flight.step, json!({"number": pages + 1, "cursor": cursor}))?;
            } else {
                self.truncated = true;
            }
        }
        if let StepState::Running(places) = &mut self.steps[flight.step] {
            places[flight.place] = Some(reading.extracted);
        }
        self.finish_if_answered(flight.step);
        Ok(())
    }

    /// What the host reports when the run outlasts its time.
    pub fn out_of_time(&self) -> Failure {
        let waiting = self.in_flight.values().next().map_or(0, |flight| flight.step);
        failures::out_of_time(&self.recipe.steps[waiting])
    }

    /// Builds a request that is sure to be sent with all that is known of it, so that a param
    /// which cannot stand in it is refused before an earlier step goes out.
    fn rehearse(&self, step: &Step) -> Result<(), Failure> {
        if step.when.is_some() || step.for_each.is_some() {
            return Ok(());
        }
        let blame = |cause: &str| self.recipe.invalid_params(&format!("{cause}."));
        let mut holes = request::stand_in_holes(&step.request);
        for hole in step.request.holes().into_iter().filter(|hole| !needs_answers(hole)) {
            holes.insert(hole.as_str().to_owned(), self.evaluate(hole, blame)?);
        }
        request::build(&step.request, &self.target, &holes).map(drop).map_err(|cause| blame(&cause))
    }

    fn is_ready(&self, position: usize) -> bool {
        let step = &self.recipe.steps[position];
        let waits_for = |earlier: &Step| {
            let mut references = step.expressions().into_iter().flat_map(Expression::references);
            runs_alone(step) || runs_alone(earlier) || references.any(|r| r.reads_step(&earlier.id))
        };
        let mut earlier = self.recipe.steps.iter().zip(&self.steps).take(position);
        matches!(self.steps[position], StepState::Waiting)
            && earlier.all(|(step, state)| matches!(state, StepState::Done) || !waits_for(step))
    }

    fn begin_step(&mut self, position: usize) -> Result<(), Failure> {
        let recipe = Arc::clone(&self.recipe);
        let step = &recipe.steps[position];
        let blame = |cause: &str| blame(&recipe, step, cause);
        if let Some(when) = &step.when
            && !is_truthy(&self.evaluate(when, blame)?)
        {
            self.finish(position, Value::Null);
            return Ok(());
        }
        let turns = match &step.for_each {
            None => vec![json!({"number": 1, "cursor": null})],
            Some(list) => match self.evaluate(list, blame)? {
                Value::Array(items) if items.len() <= limits::LOOP_ITERATIONS => items,
                Value::Array(items) => {
                    return Err(failures::too_many_iterations(step, items.len()));
                }
                _ => return Err(blame(&format!("`{list}` is not an array"))),
            },
        };
        self.steps[position] = StepState::Running(Vec::new());
        turns.into_iter().try_for_each(|turn| self.add_request(position, turn))?;
        self.finish_if_answered(position);
        Ok(())
    }

    fn add_request(&mut self, position: usize, mut turn: Value) -> Result<(), Failure> {
        let step = &self.recipe.steps[position];
        let blame = |cause: &str| blame(&self.recipe, step, cause);
        let holes = self.scope.with(turn_name(step), &mut turn, |scope| {
            let fill = |hole: &Expression| match hole.evaluate(scope.root()) {
                Ok(value) => Ok((hole.as_str().to_owned(), value)),
                Err(error) => Err(failures::evaluation(hole, &error, blame)),
            };
            step.request.holes().into_iter().map(fill).collect::<Result<Holes, _>>()
        })?;
        let http =
            request::build(&step.request, &self.target, &holes).map_err(|why| blame(&why))?;
        let StepState::Running(places) = &mut self.steps[position] else { return Ok(()) };
        places.push(None);
        let flight = Flight { step: position, place: places.len() - 1, turn, http };
        self.send(flight, Source::Holes(holes))
    }

    fn send(&mut self, flight: Flight, source: Source) -> Result<(), Failure> {
        if self.requests == limits::REQUESTS {
            return Err(failures::too_many_requests());
        }
        self.requests += 1;
        let (id, step) = (self.requests, self.recipe.steps[flight.step].id.clone());
        self.unsent.push(Outgoing { id, step, http: flight.http.clone(), source });
        self.in_flight.insert(id, flight);
        Ok(())
    }

    fn finish_if_answered(&mut self, position: usize) {
        let StepState::Running(places) = &mut self.steps[position] else { return };
        if places.iter().any(Option::is_none) {
            return;
        }
        let step = &self.recipe.steps[position];
        let mut results = std::mem::take(places).into_iter().flatten();
        let extracted =
            if step.is_loop() { results.collect() } else { results.next().unwrap_or_default() };
        self.finish(position, extracted);
    }

    fn finish(&mut self, position: usize, extracted: Value) {
        let done = self.steps[..position].iter().filter(|state| matches!(state, StepState::Done));
        self.scope.add_step(done.count(), &self.recipe.steps[position].id, extracted);
        self.steps[position] = StepState::Done;
    }

    fn evaluate(
        &self,
        expression: &Expression,
        blame: impl FnOnce(&str) -> Failure,
    ) -> Result<Value, Failure> {
        let value = expression.evaluate(self.scope.root());
        value.map_err(|error| failures::evaluation(expression, &error, blame))
    }
}

fn runs_alone(step: &Step) -> bool {
    step.write || step.request.method != Method::Get
}

fn turn_name(step: &Step) -> &'static str {
    if step.for_each.is_some() { "item" } else { "page" }
}

fn needs_answers(expression: &Expression) -> bool {
    let is_answer = |each: &Reference| matches!(each.root(), None | Some("steps" | "page"));
    expression.references().iter().any(is_answer)
}

/// A request that cannot be built is the params' fault, unless the site had a hand in it.
fn blame(recipe: &Recipe, step: &Step, cause: &str) -> Failure {
    if step.expressions().into_iter().any(needs_answers) {
        failures::site_changed(&format!("in step `{}`, {cause}", step.id))
    } else {
        recipe.invalid_params(&format!("{cause}."))
    }
}
