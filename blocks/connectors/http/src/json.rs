use serde_json::Value;

/// Reads a service's JSON by pointer, where one odd field must not spoil the rest.
pub trait Json {
    /// Null if absent.
    fn at(&self, pointer: &str) -> &Value;

    /// A string that is not empty.
    fn text(&self, pointer: &str) -> Option<&str> {
        self.at(pointer).as_str().filter(|text| !text.is_empty())
    }

    /// A whole number, also one that is written as a string.
    fn integer(&self, pointer: &str) -> Option<i64> {
        let value = self.at(pointer);
        value.as_i64().or_else(|| value.as_str()?.parse().ok())
    }

    fn list(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    fn has(&self, pointer: &str) -> bool {
        !self.at(pointer).is_null()
    }
}

impl Json for Value {
    fn at(&self, pointer: &str) -> &Value {
        self.pointer(pointer).unwrap_or(&Value::Null)
    }
}
