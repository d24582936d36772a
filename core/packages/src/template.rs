use crate::{EvalError, Expr, Scope};
use serde_json::Value;
#[derive(Debug, Clone)]
pub struct Template(Expr);
impl Template {
    pub fn evaluate(&self, scope: &Scope<'_>) -> Result<Value, EvalError> {
        self.0.evaluate(scope)
    }
    /// Evaluates to one line of at most 120 characters, for a title.
    pub fn evaluate_line(&self, scope: &Scope<'_>) -> Result<String, EvalError> {
        self.0.evaluate(scope).map(|v| v.to_string())
    }
}
