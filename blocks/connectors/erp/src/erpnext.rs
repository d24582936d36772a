//! ERPNext, through Frappe's `/api/resource`.

use chrono::NaiveDate;
use countersign_blocks::async_trait;
use countersign_http::{Failure, Json, Service};
use reqwest::{Method, RequestBuilder};
use rust_decimal::Decimal;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::books::{
    Amount, Books, Entry, Found, Invoice, Order, PAGE, Search, Settings, Supplier, compact, outcome, rows,
};

const INVOICE: &str = "Purchase Invoice";
const LONGEST_ITEM_NAME: usize = 140;

pub(crate) struct ErpNext {
    pub service: Service,
    pub settings: Settings,
}

#[derive(Deserialize)]
struct Reply<T> {
    data: T,
}

#[derive(Deserialize)]
struct SupplierRow {
    name: String,
    supplier_name: String,
    tax_id: Option<String>,
}

#[derive(Deserialize)]
struct OrderRow {
    name: String,
    supplier: String,
    status: String,
    currency: String,
    net_total: Amount,
    grand_total: Amount,
}

#[derive(Deserialize)]
struct InvoiceRow {
    name: String,
    docstatus: u8,
    currency: String,
    grand_total: Amount,
    /// What is owed, unless it is 0.
    rounded_total: Option<Amount>,
    bill_date: Option<NaiveDate>,
    remarks: Option<String>,
    modified: String,
}

impl ErpNext {
    async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        outcome(
            &self.service,
            &self.service.send(request.header("accept", "application/json")).await?,
            explanation,
        )
    }

    async fn list<T: DeserializeOwned>(
        &self,
        kind: &str,
        filters: Value,
        fields: &[&str],
    ) -> Result<Found<T>, Failure> {
        let query = &[
            ("filters", filters.to_string()),
            ("fields", json!(fields).to_string()),
            ("order_by", "name asc".into()),
        ];
        rows(|offset| async move {
            let request = self.service.get(&["api", "resource", kind]).query(query);
            Ok(self
                .call::<Reply<_>>(request.query(&[("limit_start", offset), ("limit_page_length", PAGE)]))
                .await?
                .data)
        })
        .await
    }

    async fn ibans(&self, suppliers: &mut [Supplier]) -> Result<(), Failure> {
        let ids: Vec<_> = suppliers.iter().map(|supplier| &supplier.id).collect();
        let filters = json!([["party_type", "=", "Supplier"], ["party", "in", ids], ["disabled", "=", 0]]);
        let (accounts, _) = self.list::<Value>("Bank Account", filters, &["party", "iban"]).await?;
        for supplier in suppliers {
            let own = accounts.iter().filter(|account| account.text("/party") == Some(&supplier.id));
            supplier.ibans = Some(own.filter_map(|account| account.text("/iban")).map(compact).collect());
        }
        Ok(())
    }
}

#[async_trait]
impl Books for ErpNext {
    async fn check(&self) -> Result<(), Failure> {
        let Settings { company, expense_account, tax_account, .. } = &self.settings;
        let accounts = expense_account.iter().chain(tax_account).map(|name| ("Account", name));
        for (kind, name) in [("Company", company)].into_iter().chain(accounts).collect::<Vec<_>>() {
            if self.list::<Value>(kind, json!([["name", "=", name]]), &["name"]).await?.0.is_empty() {
                return Err(Failure::refused(format!("ERPNext has no {} `{name}`.", kind.to_lowercase())));
            }
        }
        Ok(())
    }

    async fn suppliers(&self, search: Search<'_>) -> Result<Found<Supplier>, Failure> {
        let filter = match search {
            Search::Id(id) => json!(["name", "=", id]),
            Search::TaxId(code) => json!(["tax_id", "in", [code, compact(code)]]),
            // Frappe doubles backslashes itself, so a wildcard can only be narrowed to one character.
            Search::Name(name) => {
                json!(["supplier_name", "like", format!("%{}%", name.replace(['%', '\\'], "_"))])
            }
        };
        let (rows, more) = self
            .list("Supplier", json!([filter, ["disabled", "=", 0]]), &["name", "supplier_name", "tax_id"])
            .await?;
        let supplier = |row: SupplierRow| Supplier {
            id: row.name,
            name: row.supplier_name,
            tax_id: row.tax_id,
            ibans: None,
        };
        let mut suppliers: Vec<_> = rows.into_iter().map(supplier).collect();
        if self.settings.bank_details && !suppliers.is_empty() {
            self.ibans(&mut suppliers).await?;
        }
        Ok((suppliers, more))
    }

    async fn orders(&self, number: &str) -> Result<Found<Order>, Failure> {
        let filters = json!([["name", "=", number], ["company", "=", self.settings.company]]);
        let fields = ["name", "supplier", "status", "currency", "net_total", "grand_total"];
        let (rows, more) = self.list("Purchase Order", filters, &fields).await?;
        let order = |row: OrderRow| Order {
            number: row.name,
            supplier: row.supplier,
            state: row.status,
            currency: row.currency,
            net: row.net_total,
            total: row.grand_total,
        };
        Ok((rows.into_iter().map(order).collect(), more))
    }

    async fn entries(&self, invoice: &Invoice) -> Result<Vec<Entry>, Failure> {
        let filters = json!([
            ["company", "=", self.settings.company],
            ["supplier", "=", invoice.supplier],
            ["bill_no", "=", invoice.number],
            ["docstatus", "!=", 2],
        ]);
        let fields = [
            "name",
            "docstatus",
            "currency",
            "grand_total",
            "rounded_total",
            "bill_date",
            "remarks",
            "modified",
        ];
        Ok(self.list(INVOICE, filters, &fields).await?.0.into_iter().map(entry).collect())
    }

    async fn create(&self, invoice: &Invoice, note: &str) -> Result<String, Failure> {
        let (expense_account, tax_account) = self.settings.accounts(invoice)?;
        let items = invoice.lines.iter().map(|line| {
            json!({
                "item_name": line.description.chars().take(LONGEST_ITEM_NAME).collect::<String>(),
                // ERPNext shows this field as HTML.
                "description": line.description.replace('&', "&amp;").replace('<', "&lt;"),
                "qty": invoice.quantity(),
                "rate": number(invoice.price(line)),
                "uom": "Nos",
                "conversion_factor": 1,
                "expense_account": expense_account,
            })
        });
        let tax = tax_account.map(|account| {
            json!({
                "charge_type": "Actual",
                "category": "Total",
                "add_deduct_tax": "Add",
                "account_head": account,
                "description": "Tax",
                "tax_amount": number(invoice.tax.0),
            })
        });
        let draft = json!({
            "company": self.settings.company,
            "supplier": invoice.supplier,
            "bill_no": invoice.number,
            "bill_date": invoice.date,
            "due_date": invoice.due_date,
            "currency": invoice.currency,
            "is_return": u8::from(invoice.quantity() < 0),
            "disable_rounded_total": 1,
            "remarks": note,
            "items": items.collect::<Value>(),
            "taxes": tax.as_slice(),
        });
        Ok(self
            .call::<Reply<InvoiceRow>>(self.service.post(&["api", "resource", INVOICE]).json(&draft))
            .await?
            .data
            .name)
    }

    async fn post(&self, draft: &Entry, note: &str) -> Result<Entry, Failure> {
        // With `modified`, Frappe refuses if the draft has changed since its total was checked.
        let change = json!({"docstatus": 1, "remarks": note, "modified": draft.version});
        let request =
            self.service.request(Method::PUT, &["api", "resource", INVOICE, &draft.id]).json(&change);
        Ok(entry(self.call::<Reply<_>>(request).await?.data))
    }

    async fn delete(&self, draft: &str) -> Result<(), Failure> {
        self.service
            .send(self.service.request(Method::DELETE, &["api", "resource", INVOICE, draft]))
            .await?
            .success()
            .map(drop)
    }
}

fn entry(row: InvoiceRow) -> Entry {
    Entry {
        number: Some(row.name.clone()),
        id: row.name,
        posted: row.docstatus == 1,
        currency: row.currency,
        total: row.rounded_total.filter(|total| !total.0.is_zero()).unwrap_or(row.grand_total),
        date: row.bill_date,
        note: row.remarks.unwrap_or_default(),
        version: Some(row.modified),
    }
}

/// Frappe computes in floats. Ours have at most 15 digits, which survive that.
fn number(amount: Decimal) -> Option<f64> {
    amount.to_string().parse().ok()
}

/// `_server_messages` is JSON in a string, of JSON in strings.
fn explanation(body: &Value) -> Option<String> {
    let inner = |outer: &Value, pointer| serde_json::from_str::<Value>(outer.text(pointer)?).ok();
    let last = inner(body, "/_server_messages").and_then(|all| inner(all.list("").last()?, ""));
    last.as_ref()
        .and_then(|last| last.text("/message"))
        .or(body.text("/exception"))
        .or(body.text("/exc_type"))
        .map(str::to_owned)
}
