use serde_json::Value;
#[derive(Debug, Clone)]
pub struct Expr(String);
#[derive(Debug, Clone, Default)]
pub struct Scope<'a>(Vec<(&'a str, &'a Value)>);
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot evaluate `{expression}`: {reason}")]
pub struct EvalError {
    pub expression: String,
    pub reason: String,
}
impl<'a> Scope<'a> {
    pub fn new() -> Self {
        Self::default()
    }
    pub fn with(mut self, name: &'a str, value: &'a Value) -> Self {
        self.0.push((name, value));
        self
    }
}
impl Expr {
    pub fn compile(source: &str) -> Result<Self, EvalError> {
        Ok(Self(source.into()))
    }
    pub fn source(&self) -> &str {
        &self.0
    }
    pub fn evaluate(&self, _scope: &Scope<'_>) -> Result<Value, EvalError> {
        Err(EvalError { expression: self.0.clone(), reason: "not built yet".into() })
    }
    pub fn test(&self, scope: &Scope<'_>) -> Result<bool, EvalError> {
        self.evaluate(scope).map(|_| false)
    }
}
