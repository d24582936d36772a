//! Lists, search, comments, assignment and statistics.

use countersign_platform::*;
use countersign_types::Id;
use serde_json::json;

use crate::rig::*;

const ASK: &str = "steps: [{ id: ask, task: { form: { type: object } } }]";

fn filter(address: &str) -> Result<CaseFilter> {
    let pairs = || address.split('&').filter_map(|pair| pair.split_once('='));
    CaseFilter::from_parameters(|name| Some(pairs().find(|(key, _)| *key == name)?.1.to_owned()))
}

/// Reads every page, two cases at a time.
async fn list(rig: &Rig, actor: &Actor, filter: &CaseFilter) -> Vec<Id> {
    let (mut page, mut ids) = (PageRequest { limit: Some(2), cursor: None }, Vec::new());
    loop {
        let Page { items, next } = rig.platform().cases(actor, filter, &page).await.unwrap();
        ids.extend(items.iter().map(|case| case.id));
        let Some(next) = next else { return ids };
        page.cursor = Some(next);
    }
}

async fn find(rig: &Rig, actor: &Actor, words: &str) -> Vec<Id> {
    list(rig, actor, &CaseFilter { words: Some(words.to_owned()), ..CaseFilter::default() }).await
}

fn narrowed(workflow: &str, when: &str) -> countersign_packages::Files {
    let mut files = package(workflow);
    let rule = format!(
        r#"forbid (principal in Group::"narrow", action == Action::"read_case", resource) when {{ {when} }};"#
    );
    files.insert("policies.cedar".to_owned(), rule);
    files
}

#[tokio::test]
async fn every_filter_and_order_pages_through_the_same_cases_with_and_without_a_search() {
    let mut files = package(ASK);
    *files.get_mut("character.yaml").unwrap() += "deadline: '${{ input.within }}'\n";
    let rig = Rig::with(files).await;
    let (platform, sam) = (rig.platform(), rig.web("sam").await);
    let mut all = Vec::new();
    for (opener, within) in
        [("sam", "9h"), ("sue", "2h"), ("sam", "900h"), ("sue", "1h"), ("sam", "5h"), ("sue", "3h")]
    {
        all.push(rig.open(opener, json!({ "within": within, "text": "common" })).await);
    }
    platform.complete_task(&sam, rig.task(all[3]).await.id, &json!({})).await.unwrap();
    platform.cancel(&sam, all[4], "").await.unwrap();
    for case in [1, 3] {
        platform.assign_case(&sam, all[case], Some(&email("sam"))).await.unwrap();
    }
    rig.pass(HOUR * 48).await;
    all.push(rig.open("sam", json!({ "within": "1h", "text": "common" })).await);
    rig.operator.catch_up_search().await.unwrap();

    let (sam, today) = (rig.web("sam").await, platform.now().to_string());
    let yesterday =
        countersign_types::Timestamp::from_micros(platform.now().micros() - 86_400_000_000).to_string();
    let expectations: [(&str, &[usize]); 15] = [
        ("", &[6, 5, 4, 3, 2, 1, 0]),
        ("sort=oldest", &[0, 1, 2, 3, 4, 5, 6]),
        ("sort=deadline", &[1, 5, 0, 6, 2, 4, 3]),
        ("state=open", &[6, 5, 2, 1, 0]),
        ("state=cancelled&character=test", &[4]),
        ("character=none", &[]),
        ("outcome=completed", &[3]),
        ("outcome=completed&state=open", &[]),
        ("assignee=me", &[3, 1]),
        ("assignee=nobody&state=open", &[6, 5, 2, 0]),
        ("opened_by_me=true", &[6, 4, 2, 0]),
        ("overdue=true", &[5, 1, 0]),
        ("overdue=true&sort=deadline", &[1, 5, 0]),
        (&format!("from={yesterday:.10}&to={today:.10}"), &[6]),
        (&format!("to={yesterday:.10}"), &[5, 4, 3, 2, 1, 0]),
    ];
    for (address, expected) in expectations {
        let expected: Vec<_> = expected.iter().map(|&index| all[index]).collect();
        assert_eq!(list(&rig, &sam, &filter(address).unwrap()).await, expected, "{address}");
        if !address.contains("sort") {
            let search = filter(&format!("q=common&{address}")).unwrap();
            assert_eq!(list(&rig, &sam, &search).await, expected, "a search with {address}");
        }
    }
    refused(filter("from=31.3.2027"), 422, "such as 2027-03-31");
    // Clocks in Havana jump at that midnight.
    let havana = filter("from=2027-03-13&to=2027-03-13&zone=America/Havana").unwrap();
    let bounds =
        [havana.opened_from, havana.opened_before].map(|time| format!("{:.13}", time.unwrap().to_string()));
    assert_eq!(bounds, ["2027-03-13T05", "2027-03-14T05"]);
    refused(filter("state=lost"), 422, "`state`");
}

#[tokio::test]
async fn search_finds_words_as_people_type_them() {
    let rig = Rig::new(ASK).await;
    let examples: [(&str, &[&str], &[&str]); 7] = [
        (
            "Crème brûlée in der Hauptstraße, İstanbul",
            &["CREME", "hauptstrasse brul", "istanbul"],
            &["brul creme", "cr"],
        ),
        (
            "إِنَارَةُ الشـــارع مُعَطَّلة بالمدرسة ١٢٣",
            &["اناره", "الإنارة", "شارع", "معطلة", "المدرسة", "مدر", "123"],
            &["شوارع"],
        ),
        (
            "東京都の街灯が壊れています。ﾃﾞｰﾀ2件",
            &["街灯", "東京都", "壊", "データ", "街灯 壊れ"],
            &["灯街", "テータ"],
        ),
        ("我们的发票付了两次", &["发票", "两次"], &["发货"]),
        ("INV-2027/0042 for kim@example.org", &["inv-2027/0042", "kim@example.org", "004"], &["inv-2026"]),
        (
            "NEAR or NOT and",
            &["NEAR(", "\"not\" OR", "and:* & !near | '", "-or*\\", "not\0"],
            &["*", "'", "near zebra", "text"],
        ),
        ("서울에서 Ελλάδος", &["서울", "ΕΛΛΑΔΟΣ"], &["부산"]),
    ];
    let mut cases = Vec::new();
    for (text, ..) in examples {
        cases.push(rig.open("sam", json!({ "text": text })).await);
    }
    rig.operator.catch_up_search().await.unwrap();
    let sam = rig.web("sam").await;
    for (case, (_, finding, missing)) in cases.iter().zip(examples) {
        for words in finding.iter().chain([&case.short().as_str()]) {
            // A short number can begin with the digits that another example looks for.
            let found = find(&rig, &sam, words).await;
            assert!(found == [*case] || (found.contains(case) && words.len() == 3), "{words}");
        }
        for words in missing {
            assert_eq!(find(&rig, &sam, words).await, [], "{words}");
        }
    }
    let long = CaseFilter { words: Some("a ".repeat(101)), ..CaseFilter::default() };
    refused(rig.platform().cases(&sam, &long, &PageRequest::default()).await, 422, "at most 200");
}

#[tokio::test]
async fn search_follows_all_that_is_added_to_a_case_and_forgets_what_is_removed() {
    let rig = Rig::new(ASK).await;
    let (platform, sam) = (rig.platform(), rig.web("sam").await);
    let document: String = (0..200_000).map(|number| format!("word{number}x ")).collect();
    let first = rig.open("sam", json!({ "text": "apple" })).await;
    rig.operator.catch_up_search().await.unwrap();
    // Puts the next case many shelves away.
    rig.database.execute("UPDATE follower SET numbered = 100000").await.unwrap();
    let case = rig.open("sam", json!({ "text": "apple", "long": "W".repeat(10_000) })).await;
    platform.add_message(&sam, case, "banana").await.unwrap();
    platform.add_comment(&sam, case, "cherry").await.unwrap();
    let output = json!({ "fruit": ["damson", 4711], "document": document });
    platform.complete_task(&sam, rig.task(case).await.id, &output).await.unwrap();
    rig.operator.catch_up_search().await.unwrap();
    assert_eq!(find(&rig, &sam, "apple").await, [case, first]);
    assert_eq!(
        find(&rig, &sam, &format!("apple banana cherry damson 4711 word50000x {:w<99}", "")).await,
        [case]
    );

    platform.assign_case(&sam, case, Some(&email("sue"))).await.unwrap();
    rig.database.execute(&format!("DELETE FROM contents WHERE owner = '{case}'")).await.unwrap();
    rig.operator.catch_up_search().await.unwrap();
    assert_eq!(find(&rig, &sam, "apple").await, [first]);
}

#[tokio::test]
async fn lists_search_and_statistics_show_only_what_the_reader_may_see() {
    for (forbidden, sees_own) in [("!context.opened_it", true), ("context.opened_it", false)] {
        let rig = Rig::with(narrowed(ASK, forbidden)).await;
        rig.add("nia", "staff narrow").await;
        rig.add("aud", "auditors").await;
        let own = rig.open("nia", json!({ "text": "secret" })).await;
        let first = rig.open("sam", json!({ "text": "secret" })).await;
        let second = rig.open("sam", json!({ "text": "secret" })).await;
        rig.operator.catch_up_search().await.unwrap();

        let all = vec![second, first, own];
        let narrow = if sees_own { vec![own] } else { vec![second, first] };
        let readers = [
            ("sam", all.clone(), all.clone()),
            ("nia", narrow.clone(), narrow),
            ("aud", all, vec![]),
            ("ada", vec![], vec![]),
        ];
        for (name, listed, readable) in readers {
            let actor = rig.web(name).await;
            assert_eq!(list(&rig, &actor, &CaseFilter::default()).await, listed, "{name}");
            assert_eq!(find(&rig, &actor, "secret").await, readable, "{name}");
            let Figures { opened, open, .. } =
                rig.platform().statistics(&actor, None, 7).await.unwrap().total;
            assert_eq!([opened, open.iter().sum()], [readable.len() as i64; 2], "{name}");
            let tasks = rig.platform().tasks(&actor, &InboxFilter::default(), &PageRequest::default()).await;
            assert_eq!(tasks.unwrap().items.len(), readable.len(), "{name}");
        }
    }
}

#[tokio::test]
async fn statistics_count_each_case_once_whoever_follows_and_however_often() {
    let mut rig = Rig::new(MAIL).await;
    let (quick, slow) = (rig.open("sam", json!({})).await, rig.open("sue", json!({})).await);
    rig.open("sam", json!({})).await;
    rig.approve("ann", quick).await.unwrap();
    rig.operator.catch_up_search().await.unwrap();
    rig.pass(HOUR * 24 * 4).await;
    rig.restart().await;
    rig.decide("ann", slow, Verdict::Reject).await.unwrap();
    rig.platform().add_comment(&rig.web("sam").await, quick, "Closed days ago.").await.unwrap();
    rig.operator.ledger().seal().await.unwrap();
    let (one, other) = tokio::join!(rig.operator.catch_up_search(), rig.operator.catch_up_search());
    assert!(one.is_ok() || other.is_ok());
    rig.database.execute("UPDATE follower SET position = 0").await.unwrap();
    rig.operator.catch_up_search().await.unwrap();

    let sam = rig.web("sam").await;
    let week = rig.platform().statistics(&sam, None, 7).await.unwrap();
    let (open, decisions) = ([0, 0, 1, 0, 0], [1, 0, 0, 0, 0, 0, 1, 0]);
    assert_eq!(week.total, Figures { opened: 3, closed: 2, open, decisions, ..Figures::default() });
    assert_eq!(week.days.iter().map(|day| day.closed).collect::<Vec<_>>(), [0, 0, 1, 0, 0, 0, 1]);
    let today = rig.platform().statistics(&sam, Some("test"), 1).await.unwrap().total;
    assert_eq!((today.opened, today.closed, today.open, today.median_decision()), (0, 1, open, Some(6)));
}

#[tokio::test]
async fn comments_and_assignment_are_recorded_once_and_make_nobody_a_maker() {
    let rig = Rig::new(PAYMENT).await;
    let case = rig.open("sam", json!({ "amount": 1 })).await;
    let (platform, ann, ada) = (rig.platform(), rig.web("ann").await, rig.web("ada").await);
    for _ in 0..2 {
        platform.add_comment(&ann, case, "Looks right.\r\nAsk Kim.").await.unwrap();
        platform.assign_case(&ann, case, Some(&email("sue"))).await.unwrap();
    }
    refused(platform.add_comment(&ann, case, " \n").await, 422, "empty");
    refused(platform.add_comment(&ada, case, "Hello").await, 404, "case");
    refused(platform.teamwork(&ada, case).await, 404, "case");
    refused(platform.assign_case(&ann, case, Some(&email("ada"))).await, 422, "may work on");

    let Teamwork { assignee, comments, candidates } = platform.teamwork(&ann, case).await.unwrap();
    assert_eq!(assignee.unwrap().name, "sue");
    assert_eq!(comments.iter().map(|comment| &comment.text).collect::<Vec<_>>(), ["Looks right.\nAsk Kim."]);
    assert_eq!(
        candidates.iter().map(|person| &person.name).collect::<Vec<_>>(),
        ["ann", "art", "max", "sam", "sue"]
    );
    assert_eq!(rig.entries(case, "case.commented").await, [json!({})]);
    assert_eq!(rig.entries(case, "case.assigned").await.len(), 1);
    assert_eq!(rig.notices("sue").await, [NoticeKind::Assigned]);
    rig.approve("ann", case).await.unwrap();
    assert_eq!(rig.effects().len(), 1);
}
