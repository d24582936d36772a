use crate::{Check, Package};

/// One rule of a guide.
#[derive(Debug, Clone)]
pub struct Rule {
    pub id: String,
    /// Breaking an iron rule fails validation. Breaking a golden one warns the approver.
    pub iron: bool,
    /// As the model and the approver read it.
    pub text: String,
    /// An iron rule always has one.
    pub check: Option<Check>,
    /// Its reasoning: a path for [`Package::corpus`].
    pub why: String,
}

impl Package {
    /// A text of the package's `corpus/`, or of a skill's.
    pub fn corpus(&self, path: &str) -> Option<&str> {
        self.files.get(path).filter(|_| path.split('/').any(|part| part == "corpus")).map(String::as_str)
    }
}
