//! Names, references and bank accounts, however they are spaced and punctuated.

use std::collections::BTreeSet;

/// Letters and digits only, in capitals.
pub fn key(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_uppercase).collect()
}

pub fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty())
}

pub struct Words {
    joined: String,
    /// Where in `joined` a word begins or ends.
    edges: Vec<usize>,
}

impl Words {
    pub fn new(text: &str) -> Self {
        let (mut joined, mut edges) = (String::new(), vec![0]);
        for run in runs(text) {
            joined.push_str(&key(run));
            edges.push(joined.len());
        }
        Self { joined, edges }
    }

    /// As whole words, so 2041 is not found in 20417.
    pub fn has(&self, key: &str) -> bool {
        let begins = |at: &&usize| self.joined.get(**at..).is_some_and(|rest| rest.starts_with(key));
        self.edges.iter().filter(begins).any(|at| self.edges.binary_search(&(at + key.len())).is_ok())
    }
}

/// Those whose check digits are right.
pub fn ibans(text: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for line in text.lines() {
        let runs: Vec<_> = runs(line).collect();
        // A VAT id begins as an IBAN does, but is neither grouped nor as long.
        for (at, _) in runs.iter().enumerate().filter(|(_, run)| matches!(run.len(), 2 | 4 | 15..)) {
            let is_group = |run: &&&str| run.len() <= 4 || run.contains(char::is_numeric);
            let (mut joined, mut longest) = (String::new(), None);
            for run in runs.iter().skip(at).take(10).take_while(is_group) {
                joined.push_str(&key(run));
                if is_iban(&joined) {
                    longest = Some(joined.clone());
                }
            }
            found.extend(longest);
        }
    }
    found
}

/// Check digits alone would pass one invoice number in 97, so its country's format counts too.
fn is_iban(text: &str) -> bool {
    text.parse::<iban::Iban>().is_ok()
}
