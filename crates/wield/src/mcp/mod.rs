//! The MCP server.

pub mod client;
mod pending;
mod request_site;
mod tools;

use std::sync::{Arc, Mutex, PoisonError};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio_util::sync::DropGuard;
use wield_bridge::stdio::Input;
use wield_home::env;
use wield_recipe::{ErrorCode, Failure, json, limits};

use crate::background_sync::Upkeep;
use crate::binding::offer;
use crate::commands::setup::bundle::Guide;
use crate::report::failure_json;
use crate::service::Service;
use crate::teach::{self, Order};
use pending::{Request, Runs};
pub use tools::{FIND, RUN, STATUS};
use tools::{FindArguments, RequestSiteArguments, RunArguments, RunCall, TeachArguments};

/// Serves one client, until it closes standard input.
pub async fn serve() -> Result<(), Failure> {
    serve_guided(None).await
}

pub async fn serve_guided(guide: Option<Guide>) -> Result<(), Failure> {
    let (input, output) = wield_bridge::stdio::streams();
    let server = Server { guide, upkeep: Upkeep::start(), ..Server::default() };
    let input = mended(input, server.runs.gone.clone().drop_guard());
    let running = server.serve((input, output)).await;
    match running {
        Ok(running) => drop(running.waiting().await),
        Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => {
            let message = format!("An MCP client should start this command: {error}.");
            return Err(Failure::new(ErrorCode::InvalidUsage, message));
        }
    }
    Ok(())
}

/// About 10,000 tokens, above which AI apps warn, cut blindly or refuse.
const USUAL_OUTPUT_KB: usize = 32;

fn most_output_bytes() -> usize {
    let asked = std::env::var(env::RESULT_KB).ok().and_then(|text| text.trim().parse().ok());
    asked.unwrap_or(USUAL_OUTPUT_KB).max(1).saturating_mul(1024)
}

/// A message that cannot be parsed has no id to answer to, and would leave its caller waiting.
fn mended(input: Input, until_closed: DropGuard) -> DuplexStream {
    const PIECE_BYTES: usize = 64 * 1024;
    let (mut writer, reader) = tokio::io::duplex(PIECE_BYTES);
    tokio::spawn(async move {
        let (mut input, _until_closed) = (BufReader::new(input), until_closed);
        loop {
            // A longer line goes on in parts, for the server to refuse.
            let mut line = Vec::new();
            let read = (&mut input)
                .take(4 * limits::PARAMS_BYTES as u64)
                .read_until(b'\n', &mut line)
                .await;
            json::mend_lone_surrogates(&mut line);
            if read.unwrap_or(0) == 0 || writer.write_all(&line).await.is_err() {
                break;
            }
        }
    });
    reader
}

#[derive(Default)]
struct Server {
    /// Opened at the first call, so that a broken home is explained to the agent instead of
    /// showing as a server that does not start.
    service: Mutex<Option<Arc<Service>>>,
    runs: Runs,
    guide: Option<Guide>,
    upkeep: Upkeep,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("wield", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.upkeep.look_soon();
        let agent = context.client_info().map_or("an MCP client".to_owned(), |client| client.name);
        let arguments = request.arguments.unwrap_or_default();
        let outcome = match request.name.as_ref() {
            tools::FIND => self.find(arguments, &agent),
            tools::RUN => (context.ct.run_until_cancelled(self.run(arguments, agent)).await)
                .unwrap_or_else(|| Err(cancelled())),
            tools::TEACH => (context.ct.run_until_cancelled(self.teach(arguments, agent)).await)
                .unwrap_or_else(|| Err(cancelled())),
            tools::REQUEST_SITE => self.request_site(arguments, &agent).await,
            tools::STATUS => async { self.service()?.status().await }.await,
            _ => {
                let message =
                    "Unknown tool. Wield has find_recipe, run, status, teach and request_site.";
                return Err(ErrorData::invalid_params(message, None));
            }
        };
        let mut result = outcome.unwrap_or_else(|failure| failure_json(&failure));
        if let Some(guide) = &self.guide {
            guide.lead(&mut result, || self.service().ok()).await;
        }
        Ok(match result["ok"].as_bool() {
            Some(true) => CallToolResult::structured(result).into(),
            _ => CallToolResult::structured_error(result).into(),
        })
    }
}

fn cancelled() -> Failure {
    Failure::new(ErrorCode::Cancelled, "The run was cancelled.")
}

impl Server {
    fn service(&self) -> Result<Arc<Service>, Failure> {
        let mut slot = self.service.lock().unwrap_or_else(PoisonError::into_inner);
        match slot.as_ref().filter(|service| service.is_current()) {
            Some(service) => Ok(Arc::clone(service)),
            None => Ok(Arc::clone(slot.insert(Arc::new(Service::open()?)))),
        }
    }

    fn find(&self, arguments: Map<String, Value>, agent: &str) -> Result<Value, Failure> {
        let FindArguments { query, limit } = FindArguments::read(arguments)?;
        let service = self.service()?;
        let matches = service.find(&query, limit, agent)?;
        if let Some((job, effect)) = matches.worth_warming {
            tokio::spawn(async move { service.browser.warm(job, effect).await });
        }
        Ok(matches.json)
    }

    async fn run(&self, arguments: Map<String, Value>, agent: String) -> Result<Value, Failure> {
        match RunArguments::read(arguments)? {
            RunCall::Resume(run_id) => self.runs.resume(&run_id).await,
            RunCall::Start(request) => {
                let (service, same) = (self.service()?, request.clone());
                let run = |handle| async move {
                    let (recipe, instance) = (same.recipe.clone(), same.instance.clone());
                    match service.run(same, &agent, Some(most_output_bytes()), &handle).await {
                        Err(failure) if failure.code == ErrorCode::SiteNotAdded => {
                            Err(offer::after(failure, &service, &recipe, instance, &agent).await)
                        }
                        outcome => outcome,
                    }
                };
                self.runs.start_or_join(Request::Run(request), run).await
            }
        }
    }

    async fn request_site(
        &self,
        arguments: Map<String, Value>,
        agent: &str,
    ) -> Result<Value, Failure> {
        let wish = RequestSiteArguments::read(arguments)?;
        request_site::request(&self.service()?.home, &wish, agent).await
    }

    async fn teach(&self, arguments: Map<String, Value>, agent: String) -> Result<Value, Failure> {
        let task = TeachArguments::read(arguments)?;
        let (service, gone) = (self.service()?, self.runs.gone.clone());
        let order = Order::Teach(task.clone());
        let lesson = |handle| async move {
            let lesson = teach::learn(&service, order, &agent, &handle);
            gone.run_until_cancelled(lesson).await.unwrap_or_else(|| Err(cancelled()))
        };
        self.runs.start_or_join(Request::Teach(task), lesson).await
    }
}
