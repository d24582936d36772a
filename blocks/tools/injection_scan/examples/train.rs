//! Rewrites `model/weights.bin`, and prints the rates of a cross-validation by scenario.

use std::collections::BTreeMap;

use countersign_blocks::Scanner;
use countersign_injection_scan::training;

const FOLDS: usize = 10;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let examples = training::examples();
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/model/weights.bin"), training::weights(&examples)?)?;

    let mut counts = BTreeMap::<_, (usize, usize)>::new();
    for fold in 0..FOLDS {
        let (unseen, seen): (Vec<_>, Vec<_>) =
            examples.iter().partition(|example| example.scenario % FOLDS == fold);
        let scan = training::scan_from(&seen)?;
        for training::Example { text, language, is_attempt, .. } in unseen {
            let (flagged, all) =
                counts.entry((if is_attempt { "attempts" } else { "ordinary" }, language)).or_default();
            *flagged += usize::from(scan.scan(text).flagged);
            *all += 1;
        }
    }
    for ((kind, language), (flagged, all)) in counts {
        println!("{kind} {language}: {flagged} of {all} flagged");
    }
    Ok(())
}
