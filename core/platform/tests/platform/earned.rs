//! A character's track record, and autonomy that falls by itself.

use std::time::Duration;

use countersign_packages::Autonomy;
use countersign_platform::*;
use serde_json::json;

use crate::rig::*;

async fn open_checks(rig: &Rig, name: &str) -> Vec<ItemId> {
    let (actor, all) = (rig.web(name).await, InboxFilter::default());
    let page = rig.platform().spot_checks(&actor, &all, &PageRequest::default()).await.unwrap();
    page.items.into_iter().map(|row| row.id).collect()
}

async fn record(rig: &Rig) -> OperationRecord {
    rig.operator.catch_up_search().await.unwrap();
    rig.platform().track_record(&rig.web("ada").await, "test").await.unwrap().remove(0)
}

#[tokio::test]
async fn objections_lower_autopilot_and_the_next_action_waits() {
    let rig = Rig::new(MAIL).await;
    rig.set(json!({ "oversight": { "autonomy": "autopilot", "spot_check_percent": 0 } })).await;
    rig.open("sam", json!({})).await;
    rig.set(json!({ "oversight": { "spot_check_percent": 100, "objection_percent": 50 } })).await;
    for _ in 0..7 {
        rig.open("sam", json!({})).await;
    }
    let (sampled, ann) = (open_checks(&rig, "ann").await, rig.web("ann").await);
    assert_eq!((rig.effects().len(), sampled.len(), rig.inbox("ann").await), (8, 7, 0));
    assert_eq!(open_checks(&rig, "sam").await, []);
    refused(rig.platform().spot_check(&rig.web("sam").await, sampled[0], None).await, 403, "");
    refused(rig.platform().spot_check(&ann, sampled[0], Some(" ")).await, 422, "what was wrong");

    // One objection is never enough, and two of four are not more than half.
    let check =
        async |index: usize, objection| rig.platform().spot_check(&ann, sampled[index], objection).await;
    for (index, objection) in [Some("Rude."), None, None, Some("Wrong office.")].into_iter().enumerate() {
        assert_eq!(check(index, objection).await.unwrap(), None);
    }
    refused(check(3, Some("Again.")).await, 409, "already checked");
    assert_eq!(check(4, Some("Too early.")).await.unwrap(), Some(Autonomy::Solo));
    assert_eq!([rig.notices("ada").await, rig.notices("art").await], [[NoticeKind::AutonomyLowered]; 2]);

    // Praise raises nothing.
    assert_eq!(check(5, None).await.unwrap(), None);
    let next = rig.open("sam", json!({})).await;
    assert_eq!((rig.action(next).await.state, rig.effects().len()), (ActionState::Pending, 8));
    let record = record(&rig).await;
    assert_eq!(
        (record.ran_alone, record.awaiting_check, record.objections.count, record.objections.of),
        (8, 1, 3, 6)
    );

    // Once admins raise it again, what it did before no longer counts.
    rig.set(json!({ "oversight": { "autonomy": "autopilot" } })).await;
    assert_eq!(check(6, Some("An old one.")).await.unwrap(), None);
    for fewer in [json!({ "spot_check_percent": 99 }), json!({ "objection_percent": 51 })] {
        let edit = json!({ "change": "settings", "character": "test", "based_on": 99, "changes": { "oversight": fewer } });
        let outcome =
            rig.platform().change(&rig.web("ada").await, serde_json::from_value(edit).unwrap()).await;
        assert!(matches!(outcome, Ok(Outcome::Requested(_))));
    }
}

#[tokio::test]
async fn the_record_counts_decisions_and_points_out_rubber_stamping() {
    let rig = Rig::new(MAIL).await;
    let decide = async |seconds, verdict, edited| {
        let (case, ann) = (rig.open("sam", json!({})).await, rig.web("ann").await);
        rig.platform().approval(&ann, rig.action(case).await.id).await.unwrap();
        rig.clock().advance(Duration::from_secs(seconds));
        if edited {
            rig.edit("ann", case, json!({ "to": "another office" })).await.unwrap();
        }
        rig.decide("ann", case, verdict).await.unwrap();
    };
    decide(120, Verdict::Approve, false).await;
    decide(120, Verdict::Approve, true).await;
    decide(2000, Verdict::Reject, false).await;
    let careful = record(&rig).await;
    assert_eq!(
        [careful.unchanged, careful.edited, careful.rejected],
        [Share { count: 1, of: 3, low: 6, high: 80 }; 3]
    );
    assert_eq!((careful.median_time, careful.looks_rubber_stamped), (Some([3, 3, 5]), false));

    let mut batch = Vec::new();
    for _ in 0..37 {
        let action = rig.action(rig.open("sam", json!({})).await).await;
        batch.push((action.id, action.digest.to_string()));
    }
    rig.platform().approve_many(&rig.web("ann").await, &batch, false).await.unwrap();
    assert!(record(&rig).await.looks_rubber_stamped);
    refused(rig.platform().track_record(&rig.web("ann").await, "test").await, 403, "");
}

#[tokio::test]
async fn one_approval_of_two_is_no_decision() {
    let rig = Rig::new(PAYMENT).await;
    let [whole, half] =
        [rig.open("sam", json!({ "amount": 5 })).await, rig.open("sam", json!({ "amount": 5000 })).await];
    for case in [whole, half] {
        rig.approve("ann", case).await.unwrap();
    }
    rig.platform().cancel(&rig.web("sam").await, half, "").await.unwrap();
    assert_eq!(record(&rig).await.unchanged.of, 1);
}
