//! Plays the AI app, so that the demo and the doctor go through the real server.

use std::process::Stdio;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio::process::{Child, Command};
use wield_home::{Home, env};
use wield_recipe::{ErrorCode, Failure};

use crate::install;

pub struct McpClient {
    session: RunningService<RoleClient, ClientConfig>,
    _server: Child,
}

impl McpClient {
    pub async fn start(home: &Home, name: &str) -> Result<Self, Failure> {
        let mut server = Command::new(install::program()?)
            .arg("mcp")
            .env(env::HOME, home.root())
            .env_remove(env::RECIPES_DIR)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(broken)?;
        let pipes =
            server.stdout.take().zip(server.stdin.take()).ok_or_else(|| broken("no pipes"))?;
        let client = Implementation::new(name, env!("CARGO_PKG_VERSION"));
        let handshake = ClientConfig::new(ClientCapabilities::default(), client).serve(pipes);
        let session = tokio::time::timeout(Duration::from_secs(10), handshake).await;
        Ok(Self { session: session.map_err(broken)?.map_err(broken)?, _server: server })
    }

    /// The tool's result, or its error.
    pub async fn call(&self, tool: &'static str, arguments: Value) -> Result<Value, Failure> {
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let call =
            self.session.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments));
        let mut result = call.await.map_err(broken)?.structured_content.unwrap_or_default();
        if result["ok"] == true {
            return Ok(result);
        }
        Err(serde_json::from_value(result["error"].take()).unwrap_or_else(broken))
    }
}

fn broken(cause: impl std::fmt::Display) -> Failure {
    let message = format!("`wield mcp` does not answer ({cause}). Install Wield again.");
    Failure::new(ErrorCode::SetupFailed, message)
}
