//! Under any order of corrections, reviews, evals and restarts, a prompt holds the promoted words and no others.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::*;

const SEEDS: u64 = 4;
const MOVES: usize = 60;
/// Begins every text that a person types here.
const MARK: &str = "typed#";

fn marks(text: &str) -> BTreeSet<String> {
    text.split(MARK).skip(1).map(|rest| format!("{MARK}{}", rest.split(';').next().unwrap())).collect()
}

#[tokio::test]
async fn no_unpromoted_text_reaches_a_prompt() {
    let (mut taught, mut refusals, mut reworked) = (0, 0, 0);
    for seed in 0..SEEDS {
        let (mut rng, mut rig) = (StdRng::seed_from_u64(seed), Rig::with(files("")).await);
        let mut promoted = BTreeMap::<ItemId, String>::new();
        let mut cases = vec![rig.example("rent").await];
        for turn in 0..MOVES {
            let mark = format!("{MARK}{turn}");
            let (words, case) = (
                format!("{mark};"),
                *cases.iter().rev().take(3).collect::<Vec<_>>().choose(&mut rng).copied().unwrap(),
            );
            let mut known = Vec::new();
            for state in LessonState::ALL {
                known.extend(rig.lessons("ann", state).await.iter().map(|lesson| lesson.id));
            }
            let id = *known.choose(&mut rng).unwrap();
            let name = *["ann", "ann", "art", "sam", "ada"].choose(&mut rng).unwrap();
            let (actor, platform) = (rig.web(name).await, rig.platform());
            rig.model.prompts.lock().clear();
            // The one note that a model does read: a request for changes, in the case that it is about.
            let mut asked_for = BTreeSet::new();
            match rng.random_range(0..12) {
                0 => drop(rig.say(case, Verdict::Reject, &words).await),
                1 => drop(rig.edit("ann", case, json!({ "to": "office", "body": words })).await),
                2 if rig.say(case, Verdict::RequestChanges, &words).await.is_ok() => {
                    asked_for = [mark].into()
                }
                3 => drop(platform.add_comment(&actor, case, &words).await),
                choice @ 4..=7 => {
                    let outcome = match choice {
                        4 | 5 => platform.promote_lesson(&actor, id, &wording(&words)).await,
                        6 => platform.keep_lesson(&actor, id, &wording(&words)).await,
                        _ => platform.archive_lesson(&actor, id, &words).await,
                    };
                    assert!(outcome.is_err() || ["ann", "art"].contains(&name), "{name} changed a lesson");
                    match outcome {
                        Ok(()) if choice == 7 => drop(promoted.remove(&id)),
                        Ok(()) => drop(promoted.insert(id, mark)),
                        Err(_) => refusals += 1,
                    }
                }
                8 => {
                    let expect = json!({ "text": words });
                    drop(platform.add_example(&actor, case, &"draft".to_owned().into(), Some(&expect)).await);
                    drop(rig.eval().await);
                }
                9 => rig.restart().await,
                _ => cases.push(rig.ask("rent").await),
            }
            if rng.random_bool(0.4) {
                cases.push(rig.ask("tax").await);
            }
            let expected = BTreeSet::from_iter(promoted.values().cloned());
            for (index, prompt) in rig.model.prompts.lock().iter().enumerate() {
                assert_eq!(marks(&prompt[0].content), expected, "seed {seed}, turn {turn}");
                let rest = marks(&String::from_iter(prompt[1..].iter().map(|message| &*message.content)));
                assert_eq!(
                    rest,
                    if index == 0 { asked_for.clone() } else { BTreeSet::new() },
                    "seed {seed}, turn {turn}"
                );
                taught += expected.len();
                reworked += rest.len();
            }
        }
    }
    assert!(
        taught > 50 && refusals > 10 && reworked > 3,
        "too little was tried: {taught} {refusals} {reworked}"
    );
}
