use std::{net::SocketAddr, path::PathBuf};

use clap::{Parser, Subcommand, builder::TypedValueParser};
use countersign_platform::{Scope, Target};
use url::Url;

/// Approval-gated case processing: code decides, AI proposes, people approve.
#[derive(Parser)]
#[command(name = "countersign", version)]
pub struct Args {
    /// The folder with countersign.toml, the database and the instance key
    /// [default: countersign-data, or countersign-demo for `demo`]
    #[arg(long, global = true, value_name = "DIR", env = "COUNTERSIGN_DATA")]
    pub data: Option<PathBuf>,
    /// How the log is written to standard error
    #[arg(
        long,
        global = true,
        value_name = "FORMAT",
        env = "COUNTERSIGN_LOG_FORMAT",
        default_value = "text"
    )]
    pub log_format: crate::telemetry::LogFormat,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub enum Command {
    /// Serve sample people and cases from a folder of its own, and print sign-in links
    Demo(ServeOptions),
    /// Run the server, after creating and migrating what it needs
    Serve(ServeOptions),
    /// Add people, and sign them in
    #[command(subcommand)]
    User(UserCommand),
    /// Let programs act for a person
    #[command(subcommand)]
    Token(TokenCommand),
    /// Start a character package from a pattern
    New(crate::commands::new::Options),
    /// List the patterns and compliance labels that `new` takes
    Options,
    /// Write JSON Schemas of a package's files into it, for completion in an editor
    Schemas {
        #[arg(value_name = "PACKAGE_DIR")]
        package: PathBuf,
    },
    /// List what the characters need and the installation lacks, and exit with 1 if there is a gap
    Doctor,
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Check a character package, and exit with 1 if it has errors
    Check {
        #[arg(value_name = "PACKAGE_DIR")]
        package: PathBuf,
    },
    /// Run a package's scenarios, with scripted replies and no outside effect
    Test(crate::commands::test::Options),
    /// List the outside blocks with their digests and risks, and exit with 1 if any is set aside
    Blocks,
    /// Run skills' labelled examples against a model, and record whether it passes
    Eval(EvalOptions),
    /// Open cases, or write records, from a spreadsheet
    Import(crate::commands::import::Options),
    /// Run a tool by itself, and print its result as JSON
    Tool(ToolOptions),
    /// Show and change a character's settings
    #[command(subcommand)]
    Settings(SettingsCommand),
    /// Replay past cases under other settings or a new package version, with no effect
    Rehearse(crate::commands::rehearse::Options),
    /// Export and verify the ledger
    #[command(subcommand)]
    Ledger(crate::commands::ledger::Command),
    /// Erase a case, or everything about one person, for good
    Erase(crate::commands::erase::Options),
    /// Write one person's data to a ZIP file
    ExportPerson(crate::commands::erase::ExportOptions),
    /// Write the whole database to a file, while servers go on running. The instance key is not in it
    Backup { file: PathBuf },
    /// Fill the database from a backup, with every node stopped. Nothing is sent until `recovery release`
    Restore(crate::commands::backup::RestoreOptions),
    /// After a restore: go through what may have been sent, and let the gateway go on
    #[command(subcommand)]
    Recovery(crate::commands::backup::RecoveryCommand),
    /// Move the data folder's SQLite database to the empty PostgreSQL database in `database_url`
    Move,
    /// Hold approved actions, on every node, until `resume`
    Stop {
        /// all, character:SLUG or connector:NAME
        #[arg(default_value = "all")]
        target: Target,
    },
    /// Let the actions that `stop` held go out
    Resume {
        #[arg(default_value = "all")]
        target: Target,
    },
    /// After an alarm: delete forged people, tokens and settings, and vouch for the rest as they stand
    Reseal,
}

#[derive(clap::Args, Default)]
pub struct ServeOptions {
    /// Where to listen [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDRESS:PORT")]
    pub listen: Option<SocketAddr>,
    /// For authors: install a package again whenever its files change
    #[arg(long)]
    pub watch: bool,
    /// Use no model: every model step goes to a person
    #[arg(long, conflicts_with = "model_url")]
    pub no_model: bool,
    /// Use this OpenAI-compatible server, such as http://127.0.0.1:11434/v1
    #[arg(long, value_name = "URL", requires = "model")]
    pub model_url: Option<Url>,
    /// The model's name on that server
    #[arg(long, value_name = "NAME", requires = "model_url")]
    pub model: Option<String>,
}

#[derive(Subcommand)]
pub enum UserCommand {
    /// Add a person, or add groups to one, and print a one-time sign-in link
    Add {
        email: String,
        #[arg(long = "group", value_name = "GROUP", num_args = 1.., value_delimiter = ',')]
        groups: Vec<String>,
        /// As others will see it [default: the address]
        #[arg(long)]
        name: Option<String>,
    },
    /// Print a one-time sign-in link
    Link { email: String },
    /// Take a person out of groups
    Leave {
        email: String,
        #[arg(long = "group", value_name = "GROUP", required = true, num_args = 1.., value_delimiter = ',')]
        groups: Vec<String>,
    },
    /// End a person's sessions, tokens, delegations and unspent votes, and keep them out
    Suspend { email: String },
    /// Let a suspended person sign in again
    Reinstate { email: String },
    /// End the same as `suspend`, clear every way of signing in, and print a new sign-in link
    Reset { email: String },
    /// Say which groups one of the identity provider's groups gives, and print the whole mapping
    Map {
        #[arg(requires = "groups")]
        provider_group: Option<String>,
        #[arg(long = "group", value_name = "GROUP", requires = "provider_group", num_args = 1.., value_delimiter = ',')]
        groups: Vec<String>,
    },
    /// Take one of the identity provider's groups out of the mapping
    Unmap { provider_group: String },
    /// List everyone, with their groups
    List,
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new token, which is never shown again
    Create {
        email: String,
        /// Adds to the default scopes, read and write
        #[arg(long = "scope", value_name = "SCOPE", value_parser = scope_parser())]
        scopes: Vec<Scope>,
        /// Leave out the write scope
        #[arg(long)]
        read_only: bool,
    },
    /// Revoke all of a person's tokens
    Revoke { email: String },
}

#[derive(clap::Args)]
pub struct EvalOptions {
    pub character: String,
    /// [default: each skill with examples or a pass mark]
    pub skill: Option<String>,
    /// A name from [models.NAME] [default: the one that the skill uses]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// Your own examples in place of the skill's: one {"inputs", "expect"} a line
    #[arg(long, value_name = "FILE")]
    pub examples: Option<PathBuf>,
    /// Only the decided cases that were added to the examples. Earns no pass
    #[arg(long, conflicts_with = "examples")]
    pub cases: bool,
    /// all, none, or ids of promoted lessons with commas between them
    #[arg(long, value_name = "SET", default_value = "all")]
    pub lessons: crate::commands::eval::LessonSet,
    /// Compare with another model
    #[arg(long, value_name = "NAME")]
    pub against_model: Option<String>,
    /// Compare with another set of lessons
    #[arg(long, value_name = "SET")]
    pub against_lessons: Option<crate::commands::eval::LessonSet>,
    /// Compare with the prompts of another version of the package
    #[arg(long, value_name = "DIR")]
    pub against_package: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ToolOptions {
    /// Such as injection_scan. Name an operation as TOOL.OPERATION if the tool has several
    pub name: String,
    /// A document for the tool to read
    #[arg(required_unless_present_any = ["lines", "input"], conflicts_with_all = ["lines", "input"])]
    pub file: Option<PathBuf>,
    /// A file with one JSON input a line, or - for standard input. Prints one result a line
    #[arg(long, value_name = "FILE", conflicts_with = "input")]
    pub lines: Option<PathBuf>,
    /// One input, as JSON
    #[arg(long, value_name = "JSON")]
    pub input: Option<String>,
}

#[derive(Subcommand)]
pub enum SettingsCommand {
    /// Print the settings in force, as JSON
    Show {
        character: String,
        /// Autonomy, groups and reminders, instead of the package's own settings
        #[arg(long)]
        oversight: bool,
    },
    /// Replace the settings that a JSON file names. Running servers follow at once
    Set {
        character: String,
        file: PathBuf,
        #[arg(long)]
        oversight: bool,
    },
}

fn scope_parser() -> impl TypedValueParser<Value = Scope> {
    clap::builder::PossibleValuesParser::new(Scope::ALL.map(Scope::as_str))
        .try_map(|name| Scope::ALL.into_iter().find(|scope| scope.as_str() == name).ok_or("no such scope"))
}

impl Command {
    /// A tool reads its file in a copy of the process, which only one with a single thread can make.
    pub fn needs_one_thread(&self) -> bool {
        matches!(self, Self::Tool(_))
    }
}
