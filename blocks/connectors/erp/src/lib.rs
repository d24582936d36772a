//! Finds suppliers and orders, and posts supplier invoices, in ERPNext or Tryton.

mod books;
mod erpnext;
mod posting;
#[cfg(test)]
mod tests;
mod tryton;

use std::sync::Arc;

use books::{Books, Invoice, Search, Settings, compact};
use countersign_blocks::{Call, Connector, Delivery, Finding, Manifest, Route, async_trait};
pub use countersign_http::SetupError;
use countersign_http::{Failure, Json, SecretString, Service, delivery, parse_url, typed};
use posting::Posting;
use serde::Deserialize;
use serde_json::{Value, json};

/// The keys of [`Config`], for an admin's form.
pub const FORM: &str = include_str!("../form.json");

/// `[connectors.erp]`
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub system: System,
    pub url: String,
    pub token: SecretString,
    pub company: String,
    pub expense_account: Option<String>,
    pub tax_account: Option<String>,
    #[serde(default)]
    pub bank_details: bool,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum System {
    ErpNext,
    Tryton,
}

pub struct Erp {
    manifest: Arc<Manifest>,
    connection: Option<Connection>,
}

struct Connection {
    books: Box<dyn Books>,
    settings: Settings,
    route: Route,
}

impl Erp {
    /// `http` must follow no redirects.
    pub fn new(config: Option<Config>, http: reqwest::Client) -> Result<Self, SetupError> {
        let connection = config.map(|config| Connection::new(config, http)).transpose()?;
        Ok(Self { manifest: Manifest::parse(include_str!("../block.yaml"))?, connection })
    }

    fn connection(&self) -> Result<&Connection, Failure> {
        self.connection.as_ref().ok_or_else(|| {
            Failure::refused(
                "No ERP is set up. Give its `system`, `url`, `token` and `company` under [connectors.erp].",
            )
        })
    }

    async fn run(&self, Call { operation, payload, key, .. }: Call<'_>) -> Result<Value, Failure> {
        let connection = self.connection()?;
        match operation {
            "find_supplier" => find_supplier(&*connection.books, payload).await,
            "find_order" => {
                let (orders, more) =
                    connection.books.orders(payload.text("/number").unwrap_or_default().trim()).await?;
                Ok(json!({"orders": orders, "more": more}))
            }
            "create_invoice" => Ok(json!(connection.posting(payload, key)?.create().await?)),
            "post_invoice" => Ok(json!(connection.posting(payload, key)?.post().await?)),
            _ => Err(Failure::refused(format!("The erp block has no operation `{operation}`."))),
        }
    }
}

impl Connection {
    fn new(config: Config, http: reqwest::Client) -> Result<Self, String> {
        let url = parse_url("url", &config.url)?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err("`url` must hold no user, password or query: the key goes in `token`".into());
        }
        let given = |text: &str| Some(typed(text).to_owned()).filter(|text| !text.is_empty());
        let settings = Settings {
            company: given(&config.company).ok_or("`company` must not be empty")?,
            expense_account: config.expense_account.as_deref().and_then(given),
            tax_account: config.tax_account.as_deref().and_then(given),
            bank_details: config.bank_details,
        };
        // Where an invoice is booked is part of what is approved.
        let accounts =
            [&settings.expense_account, &settings.tax_account].map(|name| name.as_deref().unwrap_or("none"));
        let account =
            format!("{} at {url} (expenses: {}; tax: {})", settings.company, accounts[0], accounts[1]);
        let service = |name, scheme| Service::new(name, url, http).authorized(scheme, &config.token);
        let (provider, books): (_, Box<dyn Books>) = match config.system {
            System::ErpNext => (
                "ERPNext",
                Box::new(erpnext::ErpNext {
                    service: service("ERPNext", "token")?,
                    settings: settings.clone(),
                }),
            ),
            System::Tryton => {
                ("Tryton", Box::new(tryton::Tryton::new(service("Tryton", "Bearer")?, settings.clone())))
            }
        };
        Ok(Self { books, settings, route: Route { provider: provider.into(), account, idempotent: false } })
    }

    fn posting<'a>(&'a self, payload: &Value, key: &str) -> Result<Posting<'a>, Failure> {
        let invoice = Invoice::read(payload)?;
        self.settings.accounts(&invoice)?;
        Ok(Posting::new(&*self.books, invoice, key))
    }
}

async fn find_supplier(books: &dyn Books, payload: &Value) -> Result<Value, Failure> {
    let given = |pointer| payload.text(pointer).map(str::trim).filter(|text| !compact(text).is_empty());
    for (field, search) in
        [("tax_id", given("/tax_id").map(Search::TaxId)), ("name", given("/name").map(Search::Name))]
    {
        let Some(search) = search else { continue };
        let (suppliers, more) = books.suppliers(search).await?;
        if !suppliers.is_empty() {
            return Ok(json!({"suppliers": suppliers, "matched_by": field, "more": more}));
        }
    }
    Ok(json!({"suppliers": [], "more": false}))
}

#[async_trait]
impl Connector for Erp {
    fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    fn route(&self, operation: &str, payload: &Value) -> Result<Route, String> {
        let connection = self.connection()?;
        if matches!(operation, "create_invoice" | "post_invoice") {
            // Nobody should be asked to approve an invoice that does not add up.
            connection.posting(payload, "")?;
        }
        let idempotent =
            self.manifest.operations.get(operation).is_some_and(|operation| operation.idempotent);
        Ok(Route { idempotent, ..connection.route.clone() })
    }

    async fn perform(&self, call: Call<'_>) -> Delivery {
        delivery(self.run(call).await)
    }

    async fn look_up(&self, call: Call<'_>) -> Finding {
        let entry = async { self.connection()?.posting(call.payload, call.key)?.look_up().await };
        match entry.await {
            Ok(Some(entry)) if entry.posted || call.operation == "create_invoice" => {
                Finding::Happened(json!(entry))
            }
            Ok(_) => Finding::NotFound,
            Err(_) => Finding::CannotTell,
        }
    }

    async fn health(&self) -> Result<String, String> {
        let Connection { books, settings, route } = self.connection()?;
        books.check().await?;
        Ok(format!("{} has the company {}, and the accounts that are set.", route.provider, settings.company))
    }
}
