use anyhow::{Result, bail, ensure};
use countersign_packages::{Environment, FEWEST_EXAMPLES, Package};
use countersign_platform::{EvalComparison, EvalReport, EvalRequest, ItemId, PackageSource};

use super::say;
use crate::{
    args::EvalOptions,
    config::{Config, read_text},
    wiring,
};

/// `None` is all that are promoted.
#[derive(Clone)]
pub struct LessonSet(Option<Vec<ItemId>>);

impl std::str::FromStr for LessonSet {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(match text {
            "all" => None,
            "none" => Some(Vec::new()),
            ids => {
                let ids = ids.split(',').map(|id| id.trim().parse());
                Some(ids.collect::<Result<_, ()>>().or(Err("give all, none, or the ids of lessons"))?)
            }
        }))
    }
}

pub async fn run(config: Config, options: EvalOptions) -> Result<()> {
    let examples = options.examples.as_deref().map(read_text).transpose()?;
    // Before the models, so that a typing mistake starts no download.
    let environment = wiring::bare_blocks(&config)?.environment()?;
    let package = package(&config, &options.character, &environment)?;
    let other =
        options.against_package.map(|folder| super::check::load(&folder, &environment)).transpose()?;
    let blocks = wiring::serving_blocks(&config)?;
    let operator = wiring::open(&config, blocks).await?;
    let (skill, model, lessons, only_cases) =
        (options.skill, options.model, options.lessons.0, options.cases);
    let request = EvalRequest { skill, model, lessons, only_cases };
    if other.is_some() || options.against_model.is_some() || options.against_lessons.is_some() {
        let against = EvalRequest {
            model: options.against_model.or(request.model.clone()),
            lessons: options.against_lessons.map_or(request.lessons.clone(), |set| set.0),
            ..request.clone()
        };
        let other = other.as_ref().map_or(&package, |(_, other)| other);
        let sides = [(&package, &request), (other, &against)];
        return operator.compare(sides, examples.as_deref()).await?.iter().try_for_each(print_comparison);
    }
    let reports = operator.evaluate(&package, &request, examples.as_deref()).await?;
    reports.iter().try_for_each(print)?;
    let failed = |report: &EvalReport| {
        report.counts && report.pass_mark.is_some_and(|mark| !report.exam.reaches(mark))
    };
    ensure!(!reports.iter().any(failed), "a skill that the model has not passed goes to people");
    Ok(())
}

/// As its files are now, which is how the next `serve` will install it.
fn package(config: &Config, slug: &str, environment: &Environment) -> Result<Package> {
    let mut sources = wiring::package_sources(config)?;
    sources.sort_by_key(|source| source.shipped);
    let slugs = Vec::from_iter(sources.iter().filter_map(PackageSource::slug));
    let mut failures = String::new();
    // One that gives no slug on a line of its own may still be the one.
    for source in sources.into_iter().filter(|source| source.slug().is_none_or(|own| own == slug)) {
        let is_meant = source.slug().is_some();
        match source.files.and_then(|files| countersign_packages::load(files, environment)) {
            Ok(package) if package.character.slug == slug => return Ok(package),
            Ok(_) => {}
            Err(errors) if is_meant => bail!("{} has errors:\n{errors}", source.origin),
            Err(errors) => failures += &format!("\n{} is set aside:\n{errors}", source.origin),
        }
    }
    bail!("there is no character `{slug}`. Choose from {}{failures}", slugs.join(", "))
}

fn print_comparison(comparison: &EvalComparison) -> Result<()> {
    let EvalComparison { first, second, only_first, only_second } = comparison;
    for (side, report) in [("A", first), ("B", second)] {
        say!("Side {side}:");
        print(report)?;
    }
    for (side, examples) in [("A", only_first), ("B", only_second)] {
        say!("Only {side} got right: {}", examples.len());
        for example in examples {
            say!("  {example}");
        }
    }
    say!("Two equally good sides would differ this much {:.0}% of the time.", comparison.chance() * 100.0);
    Ok(())
}

fn print(report: &EvalReport) -> Result<()> {
    let EvalReport { step, skill, model, exam, tokens, .. } = report;
    say!("{skill} (step {step}) on {model}");
    for miss in &report.misses {
        match &miss.answer {
            Ok(answer) => say!("  {}: expected {}, got {answer}", miss.example, miss.expected),
            Err(reason) => say!("  {}: {}", miss.example, reason.replace(char::is_control, " ")),
        }
    }
    if report.lessons > 0 {
        say!("  lessons    {}", report.lessons);
    }
    if report.left_out > 0 {
        say!(
            "  left out   {} (cases that a lesson came from, or that no longer fit the skill)",
            report.left_out
        );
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
        _ if !report.counts => {}
        None => say!("The skill sets no pass mark."),
        Some(mark) if exam.reaches(mark) => say!("Passed: the mark is {mark}%. The pass is recorded."),
        Some(mark) => say!("Not passed: the mark is {mark}%, of at least {FEWEST_EXAMPLES} examples."),
    }
    Ok(())
}
