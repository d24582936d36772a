//! Puts one question to Cedar.

use std::collections::{HashMap, HashSet};

use cedar_policy::{
    Authorizer, Context, Decision, Effect, Entities, Entity, EntityId, EntityUid, PolicySet, Request,
    RestrictedExpression as Value,
};

use super::{Proposed, Question};
use crate::{characters::Listing, identity::Person};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Cedar skips a policy that fails, which would turn a broken `forbid` into a yes. Here any error is a no.
pub fn allows(
    platform: &PolicySet,
    person: &Person,
    character: Option<&Listing>,
    question: &Question,
) -> bool {
    evaluate(platform, person, character, question).unwrap_or_else(|error| {
        tracing::warn!(action = question.action, %error, "a policy failed, so access is denied");
        false
    })
}

fn evaluate(
    platform: &PolicySet,
    person: &Person,
    character: Option<&Listing>,
    question: &Question,
) -> Fallible<bool> {
    let lent = character.filter(|_| question.proposal.as_ref().is_some_and(|proposed| proposed.as_delegate));
    let groups = person
        .groups
        .iter()
        .chain(lent.map(|character| &character.oversight.approvers))
        .map(|group| uid("Group", group))
        .collect::<Fallible<HashSet<_>>>()?;
    let principal = Entity::new_no_attrs(uid("Person", &person.id.to_string())?, groups);
    let resource = resource(character)?;
    let action = uid("Action", question.action)?;
    let request = Request::new(principal.uid(), action, resource.uid(), context(question)?, None)?;
    let entities = Entities::from_entities([principal, resource], None)?;

    let ask = |policies: &PolicySet| {
        let response = Authorizer::new().is_authorized(&request, policies, &entities);
        let failure = response.diagnostics().errors().next().map(ToString::to_string);
        failure.map_or(Ok(response), Err)
    };
    if ask(platform)?.decision() != Decision::Allow {
        return Ok(false);
    }
    // Only now, so that a package stays unloaded for those who have nothing to do with it.
    let installed = character.map(Listing::load).transpose().or(Err("the package does not load"))?;
    let Some(own) = installed.and_then(|installed| installed.package.policies.as_ref()) else {
        return Ok(true);
    };
    let response = ask(own)?;
    let mut deciding = response.diagnostics().reason().filter_map(|id| own.policy(id));
    Ok(!deciding.any(|policy| policy.effect() == Effect::Forbid))
}

fn resource(character: Option<&Listing>) -> Fallible<Entity> {
    let Some(Listing { slug, oversight, .. }) = character else {
        return Ok(Entity::new_no_attrs(uid("Platform", "this")?, HashSet::new()));
    };
    let attributes = HashMap::from([
        ("character".to_owned(), Value::new_string(slug.clone())),
        ("staff".to_owned(), Value::new_entity_uid(uid("Group", &oversight.staff)?)),
        ("approvers".to_owned(), Value::new_entity_uid(uid("Group", &oversight.approvers)?)),
    ]);
    Ok(Entity::new(uid("Case", "this")?, attributes, HashSet::new())?)
}

fn context(question: &Question) -> Fallible<Context> {
    let text = |text: &str| Value::new_string(text.to_owned());
    let mut pairs = vec![
        ("channel", text(question.channel)),
        ("scopes", Value::new_set(question.scopes.iter().map(|scope| text(scope.as_str())))),
        ("opened_it", Value::new_bool(question.opened_it)),
    ];
    if let Some(Proposed { operation, risk, .. }) = &question.proposal {
        pairs.extend([("operation", text(&operation.to_string())), ("risk", text(risk.as_str()))]);
    }
    Ok(Context::from_pairs(pairs.into_iter().map(|(name, value)| (name.to_owned(), value)))?)
}

fn uid(kind: &str, id: &str) -> Fallible<EntityUid> {
    Ok(EntityUid::from_type_name_and_id(kind.parse()?, EntityId::new(id)))
}
