use anyhow::{Result, bail, ensure};
use countersign_packages::{Environment, FEWEST_EXAMPLES, Package};
use countersign_platform::{EvalReport, EvalRequest};

use super::say;
use crate::{
    args::EvalOptions,
    config::{Config, read_text},
    wiring,
};

pub async fn run(config: Config, options: EvalOptions) -> Result<()> {
    let examples = options.examples.as_deref().map(read_text).transpose()?;
    // Before the models, so that a typing mistake starts no download.
    let package = package(&config, &options.character, &wiring::bare_blocks(&config)?.environment()?)?;
    let blocks = wiring::serving_blocks(&config)?;
    let operator = wiring::open(&config, blocks).await?;
    let request = EvalRequest { skill: options.skill, model: options.model };
    let reports = operator.evaluate(&package, &request, examples.as_deref()).await?;
    reports.iter().try_for_each(print)?;
    let failed = |report: &EvalReport| report.pass_mark.is_some_and(|mark| !report.exam.reaches(mark));
    ensure!(!reports.iter().any(failed), "a skill that the model has not passed goes to people");
    Ok(())
}

/// As its files are now, which is how the next `serve` will install it.
fn package(config: &Config, slug: &str, environment: &Environment) -> Result<Package> {
    let mut sources = wiring::package_sources(config)?;
    sources.sort_by_key(|source| source.shipped);
    let mut others = Vec::new();
    for source in sources {
        match source.files.and_then(|files| countersign_packages::load(files, environment)) {
            Ok(package) if package.character.slug == slug => return Ok(package),
            Ok(package) => others.push(package.character.slug),
            Err(errors) => eprintln!("{} is set aside:\n{errors}", source.origin),
        }
    }
    bail!("there is no character `{slug}`. These load: {}", others.join(", "))
}

fn print(report: &EvalReport) -> Result<()> {
    let EvalReport { step, skill, model, exam, tokens, .. } = report;
    say!("{skill} (step {step}) on {model}");
    for miss in &report.misses {
        match &miss.answer {
            Ok(answer) => say!("  example {}: expected {}, got {answer}", miss.example, miss.expected),
            Err(reason) => say!("  example {}: {}", miss.example, reason.replace(char::is_control, " ")),
        }
    }
    say!("  right      {} of {} ({}%)", exam.right, exam.total(), exam.right * 100 / exam.total().max(1));
    say!("  wrong      {}", exam.wrong);
    say!("  abstained  {}", exam.abstained);
    say!(
        "  cost       {} ({tokens} tokens)",
        report.cost.map_or_else(|| "no price set".to_owned(), |cost| cost.to_string())
    );
    say!("  time       {:.1} s", report.time.as_secs_f64());
    match report.pass_mark {
        None => say!("The skill sets no pass mark."),
        Some(mark) if exam.reaches(mark) => say!("Passed: the mark is {mark}%. The pass is recorded."),
        Some(mark) => say!("Not passed: the mark is {mark}%, of at least {FEWEST_EXAMPLES} examples."),
    }
    Ok(())
}
