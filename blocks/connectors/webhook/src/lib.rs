//! Posts JSON to endpoints that the operator names.
