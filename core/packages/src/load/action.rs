//! An action step's risk and review.

use countersign_blocks::{Operation, Risk};
use indexmap::IndexMap;

use super::{
    flow::{Origins, step_reads},
    node::{Node, Reader, all, optional},
    workflow::Surroundings,
};
use crate::{ActionSpec, OperationRef, ReviewSpec, RiskRule, Template, expr::Path};

impl Surroundings<'_> {
    pub fn action(
        &self,
        step: &Node<'_>,
        (name, operation): (OperationRef, &Operation),
        origins: IndexMap<String, Origins>,
        reader: Reader<'_>,
    ) -> Option<ActionSpec> {
        let (body, floor) = (step.nearest("/action"), operation.risk);
        if floor == Risk::Read {
            let message = format!("`{name}` changes nothing, so it is no action");
            return body.refuse(message, format!("Write `tool: {name}`."));
        }
        let reader = |node: &Node<'_>, path: &Path| match path.split_first() {
            Some((first, fields)) if first == "payload" => {
                node.check_fields(first, operation.input.json(), fields)
            }
            _ => reader(node, path),
        };
        let (listed, fixed) = match step.get("risk") {
            Some(node) if node.value.is_array() => (Some(node), None),
            other => (None, other),
        };
        if fixed.is_none() {
            self.check_highest(&body, floor);
        }
        let risk = optional(fixed, |node| self.raised(&node, &name, floor));
        let rules = optional(listed, |list| {
            all(list.items()?.into_iter().map(|rule| self.rule(rule, &name, floor, &reader)))
        });
        let review = optional(step.get("review"), |node| self.review(node, &reader).map(Box::new))?;
        let rules: Vec<RiskRule> = rules?.unwrap_or_default();
        let shown = review.iter().flat_map(|review| [&review.subject, &review.reason, &review.evidence]);
        let reads =
            step_reads(shown.flat_map(Template::expressions).chain(rules.iter().map(|rule| &rule.when)));
        Some(ActionSpec {
            operation: name,
            risk: risk?.unwrap_or(floor),
            rules,
            review,
            reads,
            steering: operation.steering.clone(),
            // Until the whole workflow has been traced.
            steered: operation.steering.clone(),
            origins,
        })
    }

    fn rule(&self, node: Node<'_>, name: &OperationRef, floor: Risk, reader: Reader<'_>) -> Option<RiskRule> {
        let node = node.with_keys(&["when", "to", "because"])?;
        let when = node.need("when").and_then(|node| node.condition(self.language, reader));
        let to = node.need("to").and_then(|node| self.raised(&node, name, floor));
        let because = node.need("because")?.without_expressions()?.text()?.trim().to_owned();
        Some(RiskRule { when: when?, to: to?, because })
    }

    fn raised(&self, node: &Node<'_>, name: &OperationRef, floor: Risk) -> Option<Risk> {
        let asked = node.choice("risk", &Risk::ALL, Risk::as_str)?;
        if asked < floor {
            node.warn(
                format!("`{name}` keeps its risk `{floor}`"),
                "A package can raise a risk, never lower it.",
            );
        }
        self.check_highest(node, asked.max(floor));
        Some(asked.max(floor))
    }

    fn check_highest(&self, node: &Node<'_>, risk: Risk) {
        if let Some(highest) =
            self.declared.risk.map(|limits| limits.highest).filter(|highest| risk > *highest)
        {
            let message =
                format!("this action has the risk `{risk}`, above the package's highest, `{highest}`");
            node.error(message, "Raise `risk.highest` in character.yaml, or use another operation.");
        }
    }

    fn review(&self, node: Node<'_>, reader: Reader<'_>) -> Option<ReviewSpec> {
        let node = node.with_keys(&["subject", "reason", "evidence"])?;
        let text = |node: Node<'_>| node.text().and_then(|_| node.template(self.language, reader));
        let [subject, reason] = ["subject", "reason"].map(|key| text(node.need(key)?));
        let evidence = node.need("evidence")?;
        if evidence.value.is_array() {
            all::<_, Vec<_>>(evidence.items()?.iter().map(Node::text))?;
        }
        let evidence = evidence.list(self.language, reader)?;
        Some(ReviewSpec { subject: subject?, reason: reason?, evidence })
    }
}
