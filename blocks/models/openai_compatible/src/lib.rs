//! Any server that speaks the chat completions API.
