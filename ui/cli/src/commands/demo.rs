//! Sample people and cases, for every shipped character.

use anyhow::{Context, Result, ensure};
use countersign_packages::Package;
use countersign_platform::{NewCase, Operator};
use serde::Deserialize;

use super::{people::sign_in_link, say, serve::Server};
use crate::{args::ServeOptions, config::Config, wiring};

const STAFF: &str = "sam@example.org";
/// Marks a folder as the demo's own.
const MARKER: &str = "demo";

/// A character's `demo.json`.
#[derive(Deserialize)]
struct Samples {
    cases: Vec<Sample>,
}

#[derive(Deserialize)]
struct Sample {
    input: serde_json::Value,
}

pub async fn run(mut config: Config, options: ServeOptions) -> Result<()> {
    let marker = config.data.join(MARKER);
    ensure!(
        marker.exists() || !Operator::is_set_up(&config.data),
        "{} holds a real installation, and the demo would add people to it. Name a new folder with --data",
        config.data.display()
    );
    config.characters = wiring::CHARACTERS.dirs().map(|folder| folder.path().display().to_string()).collect();
    let server = Server::prepare(config, options).await?;
    let Server { config, operator, .. } = &server;
    std::fs::write(&marker, "").with_context(|| format!("cannot write {}", marker.display()))?;

    let packages = operator.packages().await?;
    let groups =
        |of: fn(&Package) -> &String| packages.iter().map(|package| of(package).clone()).collect::<Vec<_>>();
    let people = [
        (
            STAFF,
            "Sam Okafor",
            "opens cases and does tasks",
            groups(|package| &package.character.groups.staff),
        ),
        (
            "ana@example.org",
            "Ana Lindqvist",
            "approves",
            groups(|package| &package.character.groups.approvers),
        ),
        (
            "ben@example.org",
            "Ben Adeyemi",
            "approves too, as a critical action needs two",
            groups(|package| &package.character.groups.approvers),
        ),
        ("adam@example.org", "Adam Moreau", "runs the platform", vec!["admins".to_owned()]),
        ("audrey@example.org", "Audrey Tanaka", "audits the ledger", vec!["auditors".to_owned()]),
    ];
    say!(
        "Countersign is at {}. Each link signs in once; use a private window for a second person.\n",
        config.site()
    );
    for (email, name, role, groups) in people {
        operator.add_person(email, Some(name), &groups).await?;
        say!("  {name} {role}\n    {}", sign_in_link(config, operator, email).await?);
    }
    for package in &packages {
        open_samples(operator, package).await?;
    }
    say!("\nApproved mail goes to {}. Stop with Ctrl-C.", config.data.join("outbox").display());
    server.run().await
}

async fn open_samples(operator: &Operator, package: &Package) -> Result<()> {
    let Some(samples) = package.files.get("demo.json") else { return Ok(()) };
    let character = &package.character.slug;
    let Samples { cases } =
        serde_json::from_str(samples).with_context(|| format!("in demo.json of {character}"))?;
    for (number, Sample { input }) in cases.into_iter().enumerate() {
        let idempotency_key = Some(format!("demo {} {number}", package.digest));
        operator
            .open_case_as(
                STAFF,
                NewCase { character: character.clone(), input, files: Vec::new(), idempotency_key },
            )
            .await?;
    }
    Ok(())
}
