//! What every ERP must do, and the values that pass to and from it.

use chrono::NaiveDate;
use countersign_blocks::async_trait;
use countersign_http::{Answer, Failure, Page, Service, collect_pages};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

pub(crate) const PAGE: usize = 20;
const MOST_ROWS: usize = 100;

/// With whether there may be more.
pub(crate) type Found<T> = (Vec<T>, bool);

#[async_trait]
pub(crate) trait Books: Send + Sync {
    /// That the company and the accounts exist.
    async fn check(&self) -> Result<(), Failure>;
    async fn suppliers(&self, search: Search<'_>) -> Result<Found<Supplier>, Failure>;
    async fn orders(&self, number: &str) -> Result<Found<Order>, Failure>;
    /// The supplier's invoices with this number, whoever entered them, unless cancelled.
    async fn entries(&self, invoice: &Invoice) -> Result<Vec<Entry>, Failure>;
    /// Returns the draft's id.
    async fn create(&self, invoice: &Invoice, note: &str) -> Result<String, Failure>;
    /// Posts the draft with this as its note. Posting it again has no effect.
    async fn post(&self, draft: &Entry, note: &str) -> Result<Entry, Failure>;
    async fn delete(&self, draft: &str) -> Result<(), Failure>;
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub company: String,
    pub expense_account: Option<String>,
    pub tax_account: Option<String>,
    pub bank_details: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Search<'a> {
    Id(&'a str),
    TaxId(&'a str),
    Name(&'a str),
}

#[derive(Serialize)]
pub(crate) struct Supplier {
    pub id: String,
    pub name: String,
    pub tax_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ibans: Option<Vec<String>>,
}

#[derive(Serialize)]
pub(crate) struct Order {
    pub number: String,
    pub supplier: String,
    pub state: String,
    pub currency: String,
    pub net: Amount,
    pub total: Amount,
}

/// An invoice as it was approved.
#[derive(Deserialize)]
pub(crate) struct Invoice {
    pub supplier: String,
    pub supplier_name: Option<String>,
    pub number: String,
    pub date: NaiveDate,
    pub due_date: Option<NaiveDate>,
    pub currency: String,
    pub lines: Vec<Line>,
    pub tax: Amount,
    pub total: Amount,
}

#[derive(Deserialize)]
pub(crate) struct Line {
    pub description: String,
    pub amount: Amount,
}

/// An invoice as the ERP has it.
#[derive(Serialize)]
pub(crate) struct Entry {
    pub id: String,
    pub number: Option<String>,
    pub posted: bool,
    pub currency: String,
    pub total: Amount,
    #[serde(skip)]
    pub date: Option<NaiveDate>,
    #[serde(skip)]
    pub note: String,
    /// When it was last changed, if the ERP can refuse a write to a later state.
    #[serde(skip)]
    pub version: Option<String>,
}

/// Written as a decimal string.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub(crate) struct Amount(pub Decimal);

impl TryFrom<Value> for Amount {
    type Error = rust_decimal::Error;

    /// Ours are strings, ERPNext's are numbers, and Tryton's are objects.
    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let value = value.get("decimal").unwrap_or(&value);
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map(Self)
    }
}

impl From<Amount> for String {
    fn from(Amount(amount): Amount) -> Self {
        format!("{amount:.*}", amount.scale().max(2) as usize)
    }
}

impl Invoice {
    pub fn read(payload: &Value) -> Result<Self, Failure> {
        let mut invoice = Self::deserialize(payload)
            .map_err(|error| Failure::refused(format!("The invoice cannot be read: {error}.")))?;
        invoice.number = invoice.number.trim().to_owned();
        let sum = invoice.lines.iter().fold(invoice.tax.0, |sum, line| sum.saturating_add(line.amount.0));
        if sum != invoice.total.0 {
            return Err(Failure::refused(format!(
                "The lines and the tax add up to {sum}, and not to {}.",
                invoice.total.0
            )));
        }
        Ok(invoice)
    }

    /// Of every line. A credit note has negative quantities at positive prices.
    pub fn quantity(&self) -> i32 {
        if self.total.0 < Decimal::ZERO { -1 } else { 1 }
    }

    pub fn price(&self, line: &Line) -> Decimal {
        line.amount.0 * Decimal::from(self.quantity())
    }
}

impl Settings {
    /// The account for the lines, and the one for the tax if there is any.
    pub fn accounts(&self, invoice: &Invoice) -> Result<(&str, Option<&str>), Failure> {
        let missing = |key| Failure::refused(format!("This invoice needs `{key}` under [connectors.erp]."));
        let tax = (!invoice.tax.0.is_zero())
            .then(|| self.tax_account.as_deref().ok_or_else(|| missing("tax_account")));
        Ok((self.expense_account.as_deref().ok_or_else(|| missing("expense_account"))?, tax.transpose()?))
    }
}

/// A tax id or an IBAN without its spaces and dots.
pub(crate) fn compact(code: &str) -> String {
    code.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_uppercase()
}

/// `page` fetches up to [`PAGE`] rows from an offset.
pub(crate) async fn rows<T, F>(page: impl Fn(usize) -> F) -> Result<Found<T>, Failure>
where
    F: Future<Output = Result<Vec<T>, Failure>>,
{
    let fetch = |offset: Option<usize>| {
        let offset = offset.unwrap_or(0);
        let items = page(offset);
        async move {
            items.await.map(|items| Page { next: (items.len() >= PAGE).then_some(offset + PAGE), items })
        }
    };
    collect_pages(MOST_ROWS, fetch).await.map_err(Failure::of_read)
}

/// The body of a success, or a failure with the ERP's own explanation.
pub(crate) fn outcome<T: DeserializeOwned>(
    service: &Service,
    answer: &Answer,
    explanation: fn(&Value) -> Option<String>,
) -> Result<T, Failure> {
    if answer.status.is_success() {
        return answer.json();
    }
    let mut failure = answer.failure();
    if let Some(said) = answer.json().ok().as_ref().and_then(explanation) {
        failure.reason = format!("{} It said {}.", failure.reason, service.quote(&said));
    }
    Err(failure)
}
