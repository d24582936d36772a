//! Sample people and cases, for every shipped character.

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use countersign_authoring::demo::{APPROVERS, Cast, STAFF, Script, email};
use countersign_platform::Operator;

use super::{people::sign_in_link, say, serve::Server};
use crate::{args::ServeOptions, config::Config, wiring};

/// Marks a folder as the demo's own, and lists the characters whose samples it has.
const MARKER: &str = "demo";
/// Each with their name in a script, their full name and what they do.
const PEOPLE: [(&str, &str, &str); 5] = [
    (STAFF, "Sam Okafor", "opens cases and does tasks"),
    (APPROVERS[0], "Ana Lindqvist", "approves"),
    (APPROVERS[1], "Ben Adeyemi", "approves too, as a critical action needs two"),
    ("adam", "Adam Moreau", "runs the platform"),
    ("audrey", "Audrey Tanaka", "audits the ledger"),
];

pub fn is_its_folder(config: &Config) -> bool {
    config.data.join(MARKER).is_file()
}

pub async fn run(config: Config, options: ServeOptions) -> Result<()> {
    ensure!(
        is_its_folder(&config) || !Operator::is_set_up(&config.data),
        "{} holds a real installation, and the demo would add people to it. Name a new folder with --data",
        config.data.display()
    );
    let server = Server::prepare(config, options).await?;
    let Server { config, operator, .. } = &server;
    add_samples(operator, config).await?;

    say!(
        "Countersign is at {}. Each link signs in once; use a private window for a second person.\n",
        config.site()
    );
    for (person, name, role) in PEOPLE {
        say!("  {name} {role}\n    {}", sign_in_link(config, operator, &email(person)).await?);
    }
    say!("\nWhere a sample's model step is already done, Sam did it by hand, and the case says so.");
    say!("Approved mail goes to {}. Stop with Ctrl-C.", config.data.join("outbox").display());
    server.run().await
}

async fn add_samples(operator: &Operator, config: &Config) -> Result<()> {
    let (marker, sources) = (&config.data.join(MARKER), wiring::package_sources(config)?);
    let unwritable = || format!("cannot write {}", marker.display());
    let mut list = fs::OpenOptions::new().create(true).append(true).open(marker).with_context(unwritable)?;
    let (added, packages) = (fs::read_to_string(marker)?, operator.packages().await?);

    let mut memberships =
        vec![("adam".to_owned(), "admins".to_owned()), ("audrey".into(), "auditors".into())];
    let mut scripts = Vec::new();
    for package in &packages {
        let (slug, groups) = (&package.character.slug, &package.character.groups);
        memberships.push((STAFF.to_owned(), groups.staff.clone()));
        memberships.extend(APPROVERS.map(|person| (person.to_owned(), groups.approvers.clone())));
        let Some(text) = package.files.get("demo.json") else { continue };
        let script: Script = serde_json::from_str(text).with_context(|| format!("in demo.json of {slug}"))?;
        for (person, groups) in &script.people {
            memberships.extend(groups.iter().map(|group| (person.clone(), group.clone())));
        }
        if !added.lines().any(|line| line == slug) {
            scripts.push((slug, script));
        }
    }
    for (person, name, _) in PEOPLE {
        let groups =
            memberships.iter().filter(|(member, _)| member == person).map(|(_, group)| group.clone());
        operator.add_person(&email(person), Some(name), &Vec::from_iter(groups)).await?;
    }

    let mut cast = Cast::new(operator);
    for (slug, script) in scripts {
        let own = sources.iter().find(|source| !source.shipped && source.slug().as_ref() == Some(slug));
        let read = |path: &str| {
            if let Some(path) = own.map(|source| Path::new(&source.origin).join(path)) {
                return fs::read(&path).with_context(|| format!("cannot read {}", path.display()));
            }
            let file = wiring::CHARACTERS.get_file(format!("{slug}/{path}"));
            Ok(file.with_context(|| format!("the shipped package has no file {path}"))?.contents().to_vec())
        };
        for fault in cast.play(slug, script, read).await {
            eprintln!("A sample is incomplete: demo.json of {slug}: {fault:#}");
        }
        writeln!(list, "{slug}").with_context(unwritable)?;
    }
    cast.leave().await
}
