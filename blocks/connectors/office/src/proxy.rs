//! The blocks that characters ask for. Each passes its one operation on to the chosen provider.

use std::sync::Arc;

use countersign_blocks::{Call, Connector, Delivery, Finding, Manifest, ManifestError, Route, async_trait};
use serde_json::Value;

macro_rules! proxy {
    ($(#[$doc:meta])* $block:ident, $yaml:literal, $own:literal => $theirs:literal) => {
        $(#[$doc])*
        pub struct $block {
            manifest: Arc<Manifest>,
            provider: Arc<dyn Connector>,
        }

        impl $block {
            pub fn new(provider: Arc<dyn Connector>) -> Result<Self, ManifestError> {
                Ok(Self { manifest: crate::manifest(include_str!($yaml))?, provider })
            }

            fn translate(&self, operation: &str) -> Result<&'static str, String> {
                if operation != $own {
                    Err(format!("The {} block has no operation `{operation}`.", self.manifest.name))
                } else if !self.provider.manifest().operations.contains_key($theirs) {
                    Err(format!("`{}` cannot provide {}. Choose another.", self.carrier(), self.manifest.name))
                } else {
                    Ok($theirs)
                }
            }
        }

        #[async_trait]
        impl Connector for $block {
            fn manifest(&self) -> &Arc<Manifest> {
                &self.manifest
            }

            fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
                self.provider.route(self.translate(operation)?, payload)
            }

            async fn perform(&self, call: Call<'_>) -> Delivery {
                match self.translate(call.operation) {
                    Ok(operation) => self.provider.perform(Call { operation, ..call }).await,
                    Err(reason) => Delivery::Refused { reason },
                }
            }

            async fn look_up(&self, call: Call<'_>) -> Finding {
                match self.translate(call.operation) {
                    Ok(operation) => self.provider.look_up(Call { operation, ..call }).await,
                    Err(_) => Finding::CannotTell,
                }
            }

            async fn health(&self) -> Result<String, String> {
                self.provider.health().await
            }

            fn carrier(&self) -> &str {
                self.provider.carrier()
            }
        }
    };
}

proxy!(
    /// `mail.send`
    Mail, "../mail.yaml", "send" => "send_mail"
);
proxy!(
    /// `calendar.book`
    Calendar, "../calendar.yaml", "book" => "book_meeting"
);
