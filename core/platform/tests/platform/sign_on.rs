//! Single sign-on, behind a provider that says whatever the test wants. tests/browser has a real one.

use std::sync::Arc;

use countersign_platform::*;
use parking_lot::Mutex;
use serde_json::json;

use crate::{
    rig::*,
    sign_in::{MINUTE, PASSWORD},
};

#[derive(Default)]
struct Scripted(Mutex<Identity>);

#[async_trait::async_trait]
impl IdentityProvider for Scripted {
    fn issuer(&self) -> &str {
        "https://id.example.org"
    }

    fn label(&self) -> &str {
        "Example"
    }

    async fn authorization_url(&self, trip: &Trip) -> Result<String> {
        Ok(trip.state.clone())
    }

    async fn redeem(&self, _: &str, _: &Trip) -> Result<Identity> {
        Ok(self.0.lock().clone())
    }
}

struct Office(Rig, Arc<Scripted>);

impl Office {
    async fn new() -> Self {
        let (rig, provider) = (Rig::new(PAYMENT).await, Arc::<Scripted>::default());
        rig.operator
            .set_up_sign_in(SignInSetup { session_lasts: HOUR * 12, provider: Some(provider.clone()) });
        rig.change(json!({ "change": "map_group", "provider_group": "Finance", "groups": ["approvers"] }))
            .await;
        Self(rig, provider)
    }

    fn identity(&self, name: &str, groups: &[&str]) -> Identity {
        Identity {
            subject: format!("id of {name}"),
            verified_email: Some(email(name)),
            name: Some(name.to_owned()),
            groups: groups.iter().map(|group| group.to_string()).collect(),
            authenticated_at: Some(self.0.platform().now()),
        }
    }

    async fn trip(&self, identity: Identity, afresh: bool) -> Result<Secret> {
        *self.1.0.lock() = identity;
        let (state, trip) = self.0.platform().begin_sign_on(afresh, "/").await?;
        Ok(self.0.platform().finish_sign_on(trip.reveal(), &state, "code", &Client::default()).await?.0)
    }

    async fn arrive(&self, identity: Identity) -> Actor {
        self.0.actor(&self.trip(identity, false).await.unwrap()).await.unwrap()
    }
}

fn groups(actor: &Actor) -> String {
    Vec::from_iter(actor.view().groups).join(" ")
}

#[tokio::test]
async fn only_a_verified_address_finds_an_account_and_whoever_held_it_before_is_shut_out() {
    let office = Office::new().await;
    let (rig, platform, sam) = (&office.0, office.0.platform(), office.identity("sam", &["Finance"]));
    rig.add("kim", "staff").await;
    for verified_email in [None, Some("\u{212A}im@example.org".to_owned())] {
        refused(office.trip(Identity { verified_email, ..sam.clone() }, false).await, 403, "not verified");
    }
    refused(
        office.trip(office.identity("eve", &["approvers", "admins"]), false).await,
        403,
        "None of your groups",
    );

    let invited = rig.with_password("sam").await;
    let token = platform.create_own_token(&invited, "early", &Scope::DEFAULT).await.unwrap();
    let linked =
        office.arrive(Identity { verified_email: Some("Sam@Example.org".to_owned()), ..sam.clone() }).await;
    assert_eq!((linked.id(), groups(&linked).as_str()), (invited.id(), "approvers staff"));
    assert_eq!(platform.own_sessions(&linked).await.unwrap().len(), 1);
    assert!(platform.actor_by_token(token.reveal()).await.is_err());
    refused(platform.sign_in(&email("sam"), PASSWORD, &Client::default()).await, 401, "wrong");
    refused(platform.set_password(&linked, "", PASSWORD, &Client::default()).await, 403, "single sign-on");

    // From here on the subject says who it is, whatever becomes of the address.
    refused(
        office.trip(Identity { subject: "heir".to_owned(), ..sam.clone() }, false).await,
        403,
        "another account",
    );
    let renamed = office.arrive(Identity { verified_email: Some(email("ada")), ..sam.clone() }).await;
    assert_eq!(renamed.id(), invited.id());

    let app = rig.enrol(&renamed).await;
    rig.pass(MINUTE * 2).await;
    let waiting = office.trip(sam.clone(), false).await.unwrap();
    assert!(rig.actor(&waiting).await.is_err());
    platform.sign_in_with_code(waiting.reveal(), &rig.code(&app)).await.unwrap();
    rig.change(json!({ "change": "suspend", "email": email("sam") })).await;
    refused(office.trip(sam, false).await, 403, "suspended");
}

#[tokio::test]
async fn groups_follow_the_provider_and_the_mapping_takes_two_admins() {
    let office = Office::new().await;
    let (rig, platform) = (&office.0, office.0.platform());
    let (ada, abe) = (rig.web("ada").await, rig.web("abe").await);
    let map = async |theirs: &str, ours: &[&str]| {
        let change = json!({ "change": "map_group", "provider_group": theirs, "groups": ours });
        let asked = platform.change(&ada, serde_json::from_value(change).unwrap()).await.unwrap();
        let Outcome::Requested(request) = asked else { panic!("{asked:?}") };
        refused(platform.decide_request(&ada, request.id, true).await, 403, "Another admin");
        request.id
    };
    let request = map("Desk", &["staff"]).await;
    assert_eq!(groups(&office.arrive(office.identity("neo", &["Finance", "Desk"])).await), "approvers");
    platform.decide_request(&abe, request, true).await.unwrap();
    rig.add("neo", "auditors").await;
    assert_eq!(groups(&office.arrive(office.identity("neo", &["Desk"])).await), "auditors staff");

    platform.decide_request(&abe, map("Desk", &[]).await, true).await.unwrap();
    assert_eq!(groups(&rig.web("neo").await), "auditors");
    assert_eq!(groups(&rig.web("sam").await), "staff");
}

#[tokio::test]
async fn a_sign_in_is_only_as_fresh_as_the_provider_says() {
    let office = Office::new().await;
    let (rig, platform, ann) = (&office.0, office.0.platform(), office.identity("ann", &["Finance"]));
    let action = rig.action(rig.open("sam", json!({ "amount": 5000 })).await).await;
    let (state, trip) = platform.begin_sign_on(false, "/").await.unwrap();
    refused(
        platform.finish_sign_on(trip.reveal(), "other", "code", &Client::default()).await,
        401,
        "Start again",
    );
    rig.pass(MINUTE * 16).await;
    refused(
        platform.finish_sign_on(trip.reveal(), &state, "code", &Client::default()).await,
        401,
        "too long",
    );

    for remembered in [Identity { authenticated_at: None, ..ann.clone() }, ann] {
        let actor = office.arrive(remembered.clone()).await;
        refused(rig.decide_as(&actor, &action, Verdict::Approve).await, 403, "recent sign-in");
        refused(office.trip(remembered, true).await, 403, "did not confirm");
    }
    let session = office.trip(office.identity("ann", &["Finance"]), true).await.unwrap();
    rig.decide_as(&rig.actor(&session).await.unwrap(), &action, Verdict::Approve).await.unwrap();
}

#[tokio::test]
async fn a_reset_takes_away_what_the_provider_gave_but_not_the_last_admin() {
    let office = Office::new().await;
    let (rig, sam) = (&office.0, office.identity("sam", &["Finance"]));
    assert_eq!(groups(&office.arrive(sam.clone()).await), "approvers staff");
    rig.operator.change(Change::ResetCredentials { email: email("sam") }).await.unwrap();
    assert_eq!(groups(&rig.web("sam").await), "staff");
    assert_eq!(groups(&office.arrive(sam).await), "approvers staff");

    rig.change(json!({ "change": "map_group", "provider_group": "IT", "groups": ["admins"] })).await;
    rig.change(json!({ "change": "suspend", "email": email("abe") })).await;
    let ada = office.arrive(office.identity("ada", &["IT"])).await;
    let reset = rig.platform().change(&ada, Change::ResetCredentials { email: email("ada") }).await;
    refused(reset, 422, "last admin");
}
