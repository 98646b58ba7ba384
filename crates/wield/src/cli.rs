//! The commands and their flags.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use wield_recipe::{ErrorCode, Failure, Instance, Origin, RecipeId, SiteId};

use crate::commands::dev::DevCommand;
use crate::commands::publish::PublishArgs;
use crate::commands::registry::RegistryArgs;
use crate::commands::repair::RepairArgs;
use crate::commands::review::ReviewArgs;
use crate::commands::setup::SetupArgs;
use crate::commands::site_request::RequestArgs;
use crate::commands::source::SourceCommand;
use crate::commands::uninstall::UninstallArgs;
use crate::commands::unpublish::UnpublishArgs;

/// Lets an AI agent use the websites you are logged in to, through signed recipes.
#[derive(Debug, Parser)]
#[command(
    name = "wield",
    version,
    after_help = "Examples:\n  \
    wield demo                           # one whole run, with no account\n  \
    wield setup                          # connect your browser and AI app\n  \
    wield find search my gitea issues    # then `show` or `run` the match\n\n\
    Each command's --help has an example."
)]
pub struct Cli {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Watch one whole run against a built-in shop, with no account and no network
    #[command(after_help = "Example: wield demo")]
    Demo {
        /// Go on to a write, for you to allow or deny [default: on a terminal with a display]
        #[arg(long)]
        write: bool,
    },
    /// Connect your own browsers and AI apps, and make a first run
    Setup(SetupArgs),
    /// Take back all that set-up did, and keep your own recipes
    Uninstall(UninstallArgs),
    /// Run a browser with Wield's extension, in a profile of its own
    #[command(after_help = "Example: wield browser -- https://git.example.org/user/login")]
    Browser(BrowserArgs),
    /// Bind software that you host yourself to its address, pin a site to a profile, or ask for one
    #[command(subcommand, after_help = "Example: wield site add gitea https://git.example.org")]
    Site(SiteCommand),
    /// Get recipes from a registry, and join an organisation there
    #[command(subcommand, after_help = "Example: wield source add https://recipes.example.org")]
    Source(SourceCommand),
    /// Search the recipes, in English or German
    #[command(after_help = "Example: wield find search my gitea issues")]
    Find {
        /// The site and the task, in your own words
        #[arg(required = true)]
        query: Vec<String>,
        /// The most matches to show
        #[arg(long, default_value_t = crate::service::USUAL_MATCHES)]
        limit: usize,
    },
    /// Show what a recipe takes and what it may do
    #[command(after_help = "Example: wield show gitea/search-issues")]
    Show {
        /// The recipe, as `wield find` names it
        id: String,
    },
    /// Run a recipe in your browser
    #[command(after_help = "Examples:\n  wield run gitea/search-issues query=tomato state=all\n  \
        wield run gitea/search-issues query='seed list' --format csv > issues.csv")]
    Run(RunArgs),
    /// Show Wield a task once in your browser, and keep a trace of it with no secret in it
    #[command(after_help = "Example: wield record https://wiki.example.org")]
    Record {
        /// The page on which the task starts
        url: String,
        /// Write the trace here too
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Make a recipe from a trace, a HAR file or a "Copy as cURL" text
    #[command(after_help = "Example: wield build search.har --example query=tomato")]
    Build(BuildArgs),
    /// Try a recipe file in your browser, and keep it as your own
    #[command(after_help = "Example: wield confirm draft.json --url http://localhost:3000")]
    Confirm {
        /// The recipe
        file: PathBuf,
        /// The instance's base address [default: the bound one]
        #[arg(long)]
        url: Option<String>,
    },
    /// Mend a recipe whose site has changed
    #[command(after_help = "Example: wield repair gitea/search-issues")]
    Repair(RepairArgs),
    /// Delete a recipe of your own, with all its versions
    #[command(after_help = "Example: wield forget wiki.example.org/search-pages")]
    Forget {
        /// As `wield status` lists it
        id: RecipeId,
    },
    /// Write a recipe to start from
    #[command(after_help = "Example: wield new example.org/search")]
    New(NewArgs),
    /// Report every problem in recipe files
    #[command(after_help = "Example: wield lint --strict recipes/")]
    Lint {
        /// Files, or folders to search for .json files
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Fail on warnings too
        #[arg(long)]
        strict: bool,
    },
    /// Try a recipe file while you write it
    #[command(subcommand, after_help = "Example: wield dev run search.json query=tomato")]
    Dev(DevCommand),
    /// Print the recipe format as a JSON Schema, for an editor
    #[command(after_help = "Example: wield schema > recipe.schema.json")]
    Schema,
    /// Share a recipe with your organisation, or submit it for everyone
    #[command(after_help = "Example: wield publish search.json --public")]
    Publish(PublishArgs),
    /// Revoke a published version
    #[command(after_help = "Example: wield unpublish wiki/search 2 --reason 'Lists drafts too'")]
    Unpublish(UnpublishArgs),
    /// Review and run public submissions, as a registry's maintainer
    #[command(after_help = "Example: wield review list")]
    Review(ReviewArgs),
    /// Run a registry of your own
    #[command(after_help = "Example: wield registry serve --data registry")]
    Registry(RegistryArgs),
    /// Serve MCP on standard input and output, for an AI app
    #[command(after_help = "Example: claude mcp add --scope user wield -- wield mcp")]
    Mcp,
    /// Show the browser connection, trusted keys, recipes and bound sites
    #[command(after_help = "Example: wield status --json")]
    Status,
    /// Show the requests that left this computer
    #[command(after_help = "Example: wield log -n 10")]
    Log {
        /// How many of the latest entries of each log
        #[arg(short = 'n', long, default_value_t = 50)]
        limit: usize,
    },
    /// Try each link of the chain, and name the fix for what is broken
    #[command(after_help = "Example: wield doctor")]
    Doctor,
    /// Print a script that completes commands, flags, recipes and params in your shell
    #[command(after_help = "Examples:\n  \
        source <(wield completions bash)    # in ~/.bashrc\n  \
        source <(wield completions zsh)     # in ~/.zshrc, after compinit\n  \
        wield completions fish > ~/.config/fish/completions/wield.fish")]
    Completions { shell: clap_complete::Shell },
    /// Print the skill file, for an agent that uses a command line in place of MCP
    #[command(after_help = "Example: wield skill --into ~/.claude/skills")]
    Skill {
        /// Write it as wield/SKILL.md into this folder of skills
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
    /// What the scripts of `completions` ask
    #[command(hide = true)]
    Suggest {
        #[arg(last = true)]
        words: Vec<String>,
    },
    /// The native messaging host, which the browser starts
    #[command(hide = true)]
    Bridge,
}

#[derive(Debug, Args)]
pub struct BrowserArgs {
    /// Show no window
    #[arg(long)]
    pub headless: bool,
    /// Keep the profile, and so the logins, in this folder
    #[arg(long, value_name = "DIR")]
    pub profile: Option<PathBuf>,
    /// Flags and URLs for the browser
    #[arg(last = true)]
    pub flags: Vec<OsString>,
}

#[derive(Debug, Subcommand)]
pub enum SiteCommand {
    /// Tell Wield where your instance of a site is
    #[command(after_help = "Example: wield site add gitea https://git.example.org")]
    Add(SiteAddArgs),
    /// List the bound instances
    #[command(after_help = "Example: wield site list")]
    List,
    /// Forget an instance
    #[command(after_help = "Example: wield site remove gitea --name work")]
    Remove {
        /// The part of a recipe's id before the slash
        site: SiteId,
        /// Which one, if the site has several
        #[arg(long)]
        name: Option<String>,
    },
    /// Run a site's recipes in one browser profile only
    #[command(after_help = "Example: wield site pin gitea 3fa9c1")]
    Pin {
        /// The part of a recipe's id before the slash
        site: SiteId,
        /// Its id, as `wield status` and Wield's toolbar button show it [default: the only one]
        profile: Option<String>,
        /// Only for this instance
        #[arg(long)]
        name: Option<String>,
    },
    /// Take a pin away
    #[command(after_help = "Example: wield site unpin gitea")]
    Unpin {
        /// The part of a recipe's id before the slash
        site: SiteId,
        /// That of this instance
        #[arg(long)]
        name: Option<String>,
    },
    /// Ask for a recipe for a site. Only its host and the task are sent
    #[command(after_help = "Example: wield site request https://shop.example.org track my orders")]
    Request(RequestArgs),
}

#[derive(Debug, Args)]
pub struct SiteAddArgs {
    /// The part of a recipe's id before the slash
    pub site: SiteId,
    /// The instance's base address
    pub url: String,
    /// Tells several instances of one site apart
    #[arg(long, default_value = Instance::DEFAULT_NAME)]
    pub name: String,
    /// Another origin that its recipes may use
    #[arg(long = "origin", value_name = "ORIGIN")]
    pub more_origins: Vec<Origin>,
    /// Accept unencrypted http beyond this computer
    #[arg(long)]
    pub allow_http: bool,
}

#[derive(Debug, Args)]
pub struct BuildArgs {
    /// The recording, or - for standard input
    pub file: PathBuf,
    /// A value that you typed while recording, under the name that its param is to have
    #[arg(long = "example", value_name = "NAME=VALUE")]
    pub examples: Vec<String>,
    /// Several after one --example
    #[arg(hide = true, requires = "examples")]
    pub more_examples: Vec<String>,
    /// The recipe's id
    #[arg(long, value_name = "SITE/NAME")]
    pub id: Option<RecipeId>,
    /// The site is software that people host themselves [default: at a private address]
    #[arg(long)]
    pub instance: bool,
    /// Only write the draft to this file, which needs no browser
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Also write the stripped trace to this file, for reading
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Have this registry draft it. It gets the stripped trace, and no value
    #[arg(long, value_name = "NAME", requires = "out")]
    pub source: Option<String>,
}

#[derive(Debug, Args)]
pub struct NewArgs {
    /// A site with a dot is a public one, and any other is software that people host themselves
    #[arg(value_name = "SITE/NAME")]
    pub id: RecipeId,
    /// [default: SITE/NAME.json, under WIELD_RECIPES_DIR if that is set]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct RunArgs {
    /// The recipe, as `wield find` names it
    pub id: String,
    /// A param. The value is text where the recipe takes text, and else JSON
    #[arg(value_name = "NAME=VALUE")]
    pub assignments: Vec<String>,
    /// Params as one JSON object. NAME=VALUE overrides its members
    #[arg(long, value_name = "JSON")]
    pub params: Option<String>,
    /// Which bound instance, if the site has several
    #[arg(long, value_name = "NAME")]
    pub instance: Option<String>,
    /// [default: table on a terminal, else json]
    #[arg(long)]
    pub format: Option<Format>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

impl Cli {
    pub fn wants_json(&self) -> bool {
        match &self.command {
            Command::Run(RunArgs { format: Some(format), .. }) => {
                self.json || *format == Format::Json
            }
            Command::Run(_) => self.json || !std::io::stdout().is_terminal(),
            // Their standard output belongs to a protocol.
            Command::Mcp | Command::Bridge => false,
            Command::Setup(args) if args.bundle => false,
            _ => self.json,
        }
    }
}

pub fn usage(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::InvalidUsage, message)
}
