use anyhow::Result;
use countersign_platform::{Change, Operator, Scope};

use super::{existing_operator, operator, say};
use crate::{
    args::{TokenCommand, UserCommand},
    config::Config,
};

pub async fn user(config: &Config, command: UserCommand) -> Result<()> {
    match command {
        UserCommand::Add { email, groups, name } => {
            let operator = operator(config).await?;
            operator.add_person(&email, name.as_deref(), &groups).await?;
            say!("{}", sign_in_link(config, &operator, &email).await?);
        }
        UserCommand::Link { email } => {
            let operator = existing_operator(config).await?;
            say!("{}", sign_in_link(config, &operator, &email).await?)
        }
        UserCommand::Leave { email, groups } => {
            change(
                config,
                Change::Groups { email, add: Default::default(), remove: groups.into_iter().collect() },
            )
            .await?;
        }
        UserCommand::Suspend { email } => change(config, Change::Suspend { email }).await?,
        UserCommand::Reinstate { email } => change(config, Change::Reinstate { email }).await?,
        UserCommand::Reset { email } => change(config, Change::ResetCredentials { email }).await?,
        UserCommand::Map { provider_group, groups } => {
            let operator = operator(config).await?;
            if let Some(provider_group) = provider_group {
                operator
                    .change(Change::MapGroup { provider_group, groups: groups.into_iter().collect() })
                    .await?;
            }
            for (theirs, ours) in operator.group_mapping().await?.0 {
                say!("{theirs}\t{}", Vec::from_iter(ours).join(","));
            }
        }
        UserCommand::Unmap { provider_group } => {
            let mapping = existing_operator(config).await?.group_mapping().await?;
            anyhow::ensure!(mapping.0.contains_key(&provider_group), "{provider_group:?} is not mapped");
            change(config, Change::MapGroup { provider_group, groups: Default::default() }).await?
        }
        UserCommand::List => {
            for person in existing_operator(config).await?.people().await? {
                let standing = if person.active { "" } else { "\tsuspended" };
                say!(
                    "{}\t{}\t{}{standing}",
                    person.email,
                    person.name,
                    Vec::from_iter(person.groups).join(",")
                );
            }
        }
    }
    Ok(())
}

pub async fn token(config: &Config, command: TokenCommand) -> Result<()> {
    let operator = existing_operator(config).await?;
    match command {
        TokenCommand::Create { email, mut scopes, read_only } => {
            scopes.extend(Scope::DEFAULT.into_iter().filter(|&scope| !read_only || scope == Scope::Read));
            say!("{}", operator.create_token(&email, &scopes).await?.reveal());
        }
        TokenCommand::Revoke { email } => say!("Tokens revoked: {}", operator.revoke_tokens(&email).await?),
    }
    Ok(())
}

/// Makes the change, and prints the sign-in link if it gives one.
pub async fn change(config: &Config, change: Change) -> Result<()> {
    if let Some(secret) = existing_operator(config).await?.change(change).await? {
        say!("{}{}", config.site(), secret.link_path());
    }
    Ok(())
}

pub async fn switch(config: &Config, switch: Change) -> Result<()> {
    let operator = existing_operator(config).await?;
    operator.change(switch).await?;
    let stopped: Vec<_> = operator.stops().await?.iter().map(|stop| stop.target.to_string()).collect();
    if stopped.is_empty() {
        say!("No stop switch is on.");
    } else {
        say!("These stop switches are on: {}", stopped.join(", "));
    }
    Ok(())
}

pub async fn reseal(config: &Config) -> Result<()> {
    for key in existing_operator(config).await?.reseal().await? {
        say!("Deleted the forged row {key:?}.");
    }
    say!("People, tokens and settings are sealed as they now stand.");
    Ok(())
}

pub async fn sign_in_link(config: &Config, operator: &Operator, email: &str) -> Result<String> {
    Ok(config.site() + &operator.create_link(email).await?.link_path())
}
