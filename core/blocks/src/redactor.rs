/// Keeps personal data from a model that is not local.
pub trait Redactor: Send + Sync {
    /// `known` is what the case already says of its people: names, addresses, phone numbers.
    fn begin(&self, known: &[String]) -> Box<dyn Redaction>;
}

/// One table of placeholders. The same texts in the same order always get the same ones.
pub trait Redaction: Send {
    fn mask(&mut self, text: &str) -> String;

    /// Puts back what each placeholder stands for, exactly as it was written.
    fn restore(&self, text: &str) -> String;
}
