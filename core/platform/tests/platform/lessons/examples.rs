//! Decided cases as examples, and evals with and without lessons.

use countersign_packages::Package;

use super::*;

impl Rig {
    async fn add_example(&self, name: &str, case: Id, expect: Option<serde_json::Value>) -> Result<()> {
        self.platform()
            .add_example(&self.web(name).await, case, &"draft".to_owned().into(), expect.as_ref())
            .await
    }

    /// A case whose draft was corrected to "Hello".
    pub(super) async fn example(&self, about: &str) -> Id {
        let case = self.ask(about).await;
        self.edit("ann", case, json!({ "to": "office", "body": "Hello" })).await.unwrap();
        self.approve("ann", case).await.unwrap();
        self.add_example("ann", case, None).await.unwrap();
        case
    }

    pub(super) async fn eval(&self) -> Result<EvalReport> {
        Ok(self.platform().evaluate(&self.web("ada").await, "test", &EvalRequest::default()).await?.remove(0))
    }

    pub(super) async fn examples(&self, name: &str) -> Vec<ExampleRow> {
        let (actor, mut page, mut all) =
            (self.web(name).await, PageRequest { limit: Some(2), cursor: None }, Vec::new());
        loop {
            let found = self.platform().examples(&actor, None, &page).await.unwrap();
            all.extend(found.items);
            page.cursor = found.next;
            if page.cursor.is_none() {
                return all;
            }
        }
    }

    pub(super) fn loaded(&self, files: Files) -> Package {
        let blocks = Blocks {
            tools: Vec::new(),
            connectors: vec![self.bank.clone()],
            models: Default::default(),
            redactor: std::sync::Arc::new(KnownOnly),
            scanner: std::sync::Arc::new(Tripwire),
            shared_skills: Files::new(),
            mailer: None,
            supplier: None,
        };
        countersign_packages::load(files, &blocks.environment().unwrap()).unwrap()
    }
}

#[tokio::test]
async fn decided_cases_compare_two_sets_of_lessons_and_two_prompts() {
    let rig = Rig::with(files("")).await;
    let undecided = rig.ask("rent").await;
    refused(rig.add_example("ann", undecided, None).await, 409, "have decided");
    rig.say(undecided, Verdict::Reject, "No.").await.unwrap();
    refused(rig.add_example("ann", undecided, None).await, 422, "at least one field");
    refused(rig.add_example("ann", undecided, Some(json!({ "text": 1 }))).await, 422, "`expect.text`");
    refused(rig.add_example("sam", undecided, Some(json!({ "text": "Bye" }))).await, 403, "approvers");
    rig.add_example("ann", undecided, Some(json!({ "text": "Bye" }))).await.unwrap();
    let (source, removed) = (rig.example("source").await, rig.example("removed").await);
    rig.platform().remove_example(&rig.web("ann").await, removed, &"draft".to_owned().into()).await.unwrap();
    for about in ["tax", "bins"] {
        rig.example(about).await;
    }
    let expected = Vec::from_iter(rig.examples("sam").await.iter().map(|row| row.expect["text"].clone()));
    assert_eq!(expected, ["Hello", "Hello", "Hello", "Bye"]);
    assert!(rig.examples("ada").await.is_empty());

    // An admin runs the examples, and learns nothing of the cases.
    let report = rig.eval().await.unwrap();
    assert_eq!((report.exam.wrong, format!("{:?}", report.misses).contains("Hello")), (4, false));

    let id = ItemId { case: source, serial: 1 };
    let (package, all) = (rig.loaded(files("")), EvalRequest::default());
    let with = |lessons: &[ItemId]| EvalRequest { lessons: Some(lessons.to_vec()), ..EvalRequest::default() };
    refused(rig.operator.evaluate(&package, &with(&[id]), None).await, 422, "must be promoted");
    rig.promote(id, "Answer “Hello”.").await.unwrap();
    let compared =
        rig.operator.compare([(&package, &with(&[])), (&package, &all)], None).await.unwrap().remove(0);
    let EvalComparison { first, second, only_first, only_second } = &compared;
    assert_eq!((first.exam.right, second.exam.right, second.exam.total(), second.left_out), (0, 2, 3, 1));
    assert_eq!((first.lessons, second.lessons, only_first.len(), only_second.len()), (0, 1, 0, 2));

    let mut other = files("");
    let skill = other.get_mut("skills/draft/skill.yaml").unwrap();
    *skill = skill.replace("Write a draft.", "Answer “Bye”.");
    let compared =
        rig.operator.compare([(&package, &all), (&rig.loaded(other), &all)], None).await.unwrap().remove(0);
    assert_eq!((compared.only_first.len(), compared.only_second.len()), (2, 1));
}

#[tokio::test]
async fn a_pass_holds_only_with_the_lessons_that_it_was_earned_with() {
    let mut files = files("pass_mark: 90");
    let skill = files.get_mut("skills/draft/skill.yaml").unwrap();
    *skill = skill.replace("Write a draft.", "Answer “Hello”.");
    let example = json!({ "inputs": { "about": "rent" }, "expect": { "text": "Hello" } });
    files.insert("evals/draft.jsonl".into(), format!("{example}\n").repeat(10));
    let rig = Rig::with(files).await;
    let is_used = async || rig.case(rig.ask("rent").await).await.tasks.is_empty();
    rig.eval().await.unwrap();
    let id = rig.candidate("Be brief.").await;
    assert!(is_used().await);
    rig.promote(id, "Be brief.").await.unwrap();
    assert!(!is_used().await);
    rig.eval().await.unwrap();
    assert!(is_used().await);
    rig.platform().keep_lesson(&rig.web("art").await, id, &wording("Be brief.")).await.unwrap();
    assert!(is_used().await);
    rig.platform().keep_lesson(&rig.web("art").await, id, &wording("Be briefer.")).await.unwrap();
    assert!(!is_used().await);
    rig.prune(id).await.unwrap();
    assert!(is_used().await);
}
