//! A case's record as one page with proofs. The ledger builds it; this decides who gets what.

use countersign_ledger::{Labels, LedgerError};
use countersign_types::Id;

use crate::{Actor, Error, Operator, Platform, Result, authority::Directory, cases::Case};

impl Platform {
    /// An auditor who may not read the case gets its entries without their content.
    pub async fn case_file(&self, actor: &Actor, id: Id) -> Result<String> {
        let locked = self.load_case(id).await?;
        let (case, with_content) = match self.policy.may_read(actor, locked.state().facts()) {
            Ok(proof) => (locked.unlock(&proof), true),
            Err(hidden) => (locked.unlock(&self.policy.may_audit(actor).or(Err(hidden))?), false),
        };
        let file = self.write_case_file(actor.directory(), &case, with_content).await?;
        if with_content {
            // Meanwhile the case may have drawn on a source that this reader may not read.
            self.read_case(actor, id).await?;
        }
        Ok(file)
    }

    async fn write_case_file(
        &self,
        directory: &Directory,
        case: &Case,
        with_content: bool,
    ) -> Result<String> {
        let character = &case.package.character;
        let labels =
            Labels { character: format!("{} {}", character.name, character.version), ..Labels::default() };
        let name = |actor: &str| {
            let person = directory.people.get(&actor.strip_prefix("person:")?.parse().ok()?)?;
            let (name, email) = (&person.name, &person.email);
            Some(if name == email { email.clone() } else { format!("{name} ({email})") })
        };
        self.ledger.case_file(case.state.id, labels, name, with_content).await.map_err(|error| match error {
            LedgerError::Store(_) | LedgerError::Io(_) => error.into(),
            LedgerError::CaseFileTooLarge => Error::TooLarge(format!("This case is too large: {error}.")),
            fault => Error::Tampered(fault.to_string()),
        })
    }
}

impl Operator {
    pub async fn case_file(&self, id: Id) -> Result<String> {
        let case = self.0.load_case(id).await?.unlock(&self.0.policy.engine());
        self.0.write_case_file(&*self.0.directory().await?, &case, true).await
    }

    /// Hands the signing of the ledger over to a new key, and returns that.
    pub async fn rotate_ledger_key(&self) -> Result<countersign_ledger::PublicKey> {
        Ok(self.0.ledger.rotate_key(self.0.now(), crate::policy::COMMAND_LINE).await?)
    }
}
