use countersign_ledger::{Entry, Filter};
use countersign_types::Id;

use crate::{Site, entry, steps};

#[tokio::test]
async fn a_search_finds_by_subject_person_and_time_on_pages_of_any_size() {
    let site = Site::new().await;
    let [ann, bob, other] = [(); 3].map(|()| Id::generate());
    let by = |person: Id, subject, step| Entry { actor: format!("person:{person}"), ..entry(subject, step) };
    site.commit(&[entry(site.case, 1), by(ann, site.case, 2), by(ann, site.case, 3)]).await;
    site.commit(&[by(ann, other, 4), entry(other, 5), by(bob, other, 6)]).await;
    site.commit(&[by(bob, ann, 8)]).await;
    site.commit(&[by(ann, ann, 9)]).await;
    site.ledger.seal().await.unwrap();
    // From a node whose clock is behind: numbered last, but found at its own time.
    site.commit(&[by(ann, other, 7)]).await;
    site.ledger.seal().await.unwrap();

    let (any, at) = (Filter::default(), |step| Some(entry(other, step).at));
    for (filter, expected) in [
        (Filter { subject: Some(site.case), ..any }, vec![3, 2, 1]),
        (Filter { person: Some(ann), ..any }, vec![9, 8, 7, 4, 3, 2]),
        (Filter { person: Some(bob), ..any }, vec![8, 6]),
        (Filter { person: Some(ann), subject: Some(other), ..any }, vec![7, 4]),
        (Filter { from: at(5), until: at(9), ..any }, vec![8, 7, 6, 5]),
        (Filter { person: Some(ann), until: at(7), ..any }, vec![4, 3, 2]),
        (Filter { subject: Some(bob), ..any }, vec![]),
    ] {
        for limit in [1, 2, 50] {
            let mut found = site.ledger.search(filter, None, limit).await.unwrap();
            while let Some(last) = found.last()
                && let more = site.ledger.search(filter, last.number, limit).await.unwrap()
                && !more.is_empty()
            {
                found.extend(more);
            }
            assert_eq!(steps(&found), expected, "{filter:?}, {limit} a page");
        }
    }
}
