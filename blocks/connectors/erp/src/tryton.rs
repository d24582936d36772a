//! Tryton, through its REST API.

use std::sync::OnceLock;

use base64::{Engine, engine::general_purpose::URL_SAFE};
use chrono::{Datelike, NaiveDate};
use countersign_blocks::async_trait;
use countersign_http::{Failure, Json, Service};
use reqwest::{Method, RequestBuilder};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::books::{
    Amount, Books, Entry, Found, Invoice, Order, PAGE, Search, Settings, Supplier, compact, outcome, rows,
};

const INVOICE: &str = "account.invoice";
const ENTRY_FIELDS: [&str; 6] =
    ["number", "state", "currency.code", "total_amount", "invoice_date", "comment"];

pub(crate) struct Tryton {
    service: Service,
    settings: Settings,
    company: OnceLock<i64>,
}

impl Tryton {
    pub fn new(service: Service, settings: Settings) -> Self {
        Self { service, settings, company: OnceLock::new() }
    }

    async fn company(&self) -> Result<i64, Failure> {
        if let Some(&id) = self.company.get() {
            return Ok(id);
        }
        let name = &self.settings.company;
        let query = [("d", encoded(&json!([["party.name", "=", name]]))), ("f", "id".into())];
        let found = self
            .call(self.service.get(&["rest", "model", "company.company"]).query(&query))
            .await
            .map_err(Failure::of_read)?;
        let id = found.integer("/0/id").filter(|_| !found.has("/1"));
        let id = id
            .ok_or_else(|| Failure::refused(format!("Tryton does not have exactly one company `{name}`.")))?;
        Ok(*self.company.get_or_init(|| id))
    }

    /// Accounts and defaults depend on the company in the context.
    async fn request(
        &self,
        method: Method,
        path: &[&str],
        fields: &[&str],
    ) -> Result<RequestBuilder, Failure> {
        let fields: Vec<_> = fields.iter().map(|field| ("f", field)).collect();
        let request = self.service.request(method, &[&["rest", "model"], path].concat()).query(&fields);
        Ok(request.header("x-tryton-context", encoded(&json!({"company": self.company().await?}))))
    }

    async fn call(&self, request: RequestBuilder) -> Result<Value, Failure> {
        outcome(&self.service, &self.service.send(request).await?, |body| {
            body.text("/message").map(str::to_owned)
        })
    }

    async fn search(&self, model: &str, domain: Value, fields: &[&str]) -> Result<Found<Value>, Failure> {
        // Journals are tried in the order in which Tryton's own form tries them.
        let sequence = (model == "account.journal").then_some(["matching_sequence", "ASC"]);
        let order: Vec<_> = sequence.into_iter().chain([["id", "ASC"]]).collect();
        let query = &[("d", encoded(&domain)), ("o", encoded(&json!(order)))];
        rows(|offset| async move {
            let request = self.request(Method::GET, &[model], fields).await?.query(query);
            serde_json::from_value(self.call(request.query(&[("s", PAGE), ("p", offset)])).await?)
                .map_err(|_| withheld())
        })
        .await
    }

    async fn first(&self, what: &str, model: &str, domain: Value, fields: &[&str]) -> Result<Value, Failure> {
        let first = self.search(model, domain, fields).await?.0.into_iter().next();
        first.ok_or_else(|| Failure::refused(format!("Tryton has no {what} that this key can read.")))
    }

    async fn account(&self, code: &str) -> Result<Value, Failure> {
        let domain = json!([["company", "=", self.company().await?], ["code", "=", code]]);
        Ok(self
            .first(&format!("account `{code}`"), "account.account", domain, &["id"])
            .await?
            .at("/id")
            .clone())
    }

    /// What Tryton's own form fills in once the supplier is chosen, and its REST API does not.
    async fn defaults(&self, party: i64) -> Result<Value, Failure> {
        let fields = ["addresses.invoice", "addresses.active", "account_payable", "supplier_payment_term"];
        let party = self.first("such supplier", "party.party", json!([["id", "=", party]]), &fields).await?;
        let addresses = party.list("/addresses").iter().filter(|address| is_set(address.at("/active")));
        let address = addresses.min_by_key(|address| !is_set(address.at("/invoice")));
        let account = match party.integer("/account_payable") {
            None => {
                let request = self
                    .request(Method::GET, &["account.configuration", "1"], &["default_account_payable"])
                    .await?;
                self.call(request).await.map_err(Failure::of_read)?.integer("/default_account_payable")
            }
            own => own,
        };
        let journal = self
            .first("expense journal", "account.journal", json!([["type", "=", "expense"]]), &["id"])
            .await?;
        Ok(json!({
            "invoice_address": address.map(|address| address.at("/id")),
            "account": account,
            "journal": journal.at("/id"),
            "payment_term": party.at("/supplier_payment_term"),
        }))
    }
}

#[async_trait]
impl Books for Tryton {
    async fn check(&self) -> Result<(), Failure> {
        self.first("company", "company.company", json!([["id", "=", self.company().await?]]), &["id"])
            .await?;
        for code in [&self.settings.expense_account, &self.settings.tax_account].into_iter().flatten() {
            self.account(code).await?;
        }
        Ok(())
    }

    async fn suppliers(&self, search: Search<'_>) -> Result<Found<Supplier>, Failure> {
        let clause = match search {
            Search::Id(id) => json!(["id", "=", party(id)?]),
            Search::TaxId(code) => json!(["identifiers.code_compact", "in", [code, compact(code)]]),
            Search::Name(name) => {
                json!([
                    "name",
                    "ilike",
                    format!("%{}%", name.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_"))
                ])
            }
        };
        let mut fields = vec!["name", "tax_identifier.code"];
        fields.extend(
            self.settings
                .bank_details
                .then_some([
                    "bank_accounts.active",
                    "bank_accounts.numbers.number",
                    "bank_accounts.numbers.type",
                ])
                .into_iter()
                .flatten(),
        );
        let (rows, more) =
            self.search("party.party", json!([clause, ["active", "=", true]]), &fields).await?;
        let supplier = |row: &Value| Supplier {
            id: row.at("/id").to_string(),
            name: row.text("/name").unwrap_or_default().to_owned(),
            tax_id: row.text("/tax_identifier/code").map(str::to_owned),
            ibans: row.has("/bank_accounts").then(|| ibans(row)),
        };
        Ok((rows.iter().map(supplier).collect(), more))
    }

    async fn orders(&self, number: &str) -> Result<Found<Order>, Failure> {
        let domain = json!([["company", "=", self.company().await?], ["number", "=", number]]);
        let fields = ["number", "party", "state", "currency.code", "untaxed_amount", "total_amount"];
        let (rows, more) = self.search("purchase.purchase", domain, &fields).await?;
        let order = |row: &Value| {
            Some(Order {
                number: row.text("/number")?.to_owned(),
                supplier: row.integer("/party")?.to_string(),
                state: row.text("/state")?.to_owned(),
                currency: row.text("/currency/code")?.to_owned(),
                net: Amount::deserialize(row.at("/untaxed_amount")).ok()?,
                total: Amount::deserialize(row.at("/total_amount")).ok()?,
            })
        };
        Ok((rows.iter().map(order).collect::<Option<_>>().ok_or_else(|| withheld().of_read())?, more))
    }

    async fn entries(&self, invoice: &Invoice) -> Result<Vec<Entry>, Failure> {
        let domain = json!([
            ["company", "=", self.company().await?],
            ["type", "=", "in"],
            ["party", "=", party(&invoice.supplier)?],
            ["reference", "=", invoice.number],
            ["state", "!=", "cancelled"],
        ]);
        let (rows, _) = self.search(INVOICE, domain, &ENTRY_FIELDS).await?;
        rows.iter().map(entry).collect::<Option<_>>().ok_or_else(|| withheld().of_read())
    }

    async fn create(&self, invoice: &Invoice, note: &str) -> Result<String, Failure> {
        let (company, party) = (self.company().await?, party(&invoice.supplier)?);
        let (expense_account, tax_account) = self.settings.accounts(invoice)?;
        let (expense_account, defaults) = (self.account(expense_account).await?, self.defaults(party).await?);
        let code = &invoice.currency;
        let currency = self
            .first(&format!("currency {code}"), "currency.currency", json!([["code", "=", code]]), &["id"])
            .await?;
        let lines = invoice.lines.iter().map(|line| {
            json!({
                "company": company,
                "currency": currency.at("/id"),
                "account": expense_account,
                "description": line.description,
                "quantity": invoice.quantity(),
                "unit_price": decimal(invoice.price(line)),
            })
        });
        let mut taxes = Vec::new();
        if let Some(code) = tax_account {
            let (base, amount) = (decimal(invoice.total.0 - invoice.tax.0), decimal(invoice.tax.0));
            taxes.push(json!({"manual": true, "description": "Tax", "account": self.account(code).await?, "base": base, "amount": amount}));
        }
        let draft = json!({
            "type": "in",
            "company": company,
            "party": party,
            "invoice_address": defaults.at("/invoice_address"),
            "account": defaults.at("/account"),
            "journal": defaults.at("/journal"),
            "payment_term": invoice.due_date.is_none().then(|| defaults.at("/payment_term")),
            "payment_term_date": invoice.due_date.map(date),
            "reference": invoice.number,
            "invoice_date": date(invoice.date),
            "currency": currency.at("/id"),
            "comment": note,
            "lines": [["create", lines.collect::<Value>()]],
            "taxes": [["create", taxes]],
        });
        let created = self.call(self.request(Method::POST, &[INVOICE], &["id"]).await?.json(&draft)).await?;
        Ok(created.integer("/id").ok_or_else(withheld)?.to_string())
    }

    async fn post(&self, draft: &Entry, note: &str) -> Result<Entry, Failure> {
        if note != draft.note {
            self.call(
                self.request(Method::PUT, &[INVOICE, &draft.id], &["id"])
                    .await?
                    .json(&json!({"comment": note})),
            )
            .await?;
        }
        let request = self.request(Method::POST, &[INVOICE, &draft.id, "post"], &ENTRY_FIELDS).await?;
        entry(&self.call(request.json(&json!({}))).await?).ok_or_else(withheld)
    }

    async fn delete(&self, draft: &str) -> Result<(), Failure> {
        self.service
            .send(self.request(Method::DELETE, &[INVOICE, draft], &[]).await?)
            .await?
            .success()
            .map(drop)
    }
}

fn entry(row: &Value) -> Option<Entry> {
    let part = |name| u32::try_from(row.at("/invoice_date").integer(name)?).ok();
    let date = || NaiveDate::from_ymd_opt(part("/year")?.try_into().ok()?, part("/month")?, part("/day")?);
    Some(Entry {
        id: row.integer("/id")?.to_string(),
        number: row.text("/number").map(str::to_owned),
        posted: matches!(row.text("/state")?, "posted" | "paid"),
        currency: row.text("/currency/code")?.to_owned(),
        total: Amount::deserialize(row.at("/total_amount")).ok()?,
        date: date(),
        note: row.get("comment")?.as_str().unwrap_or_default().to_owned(),
        version: None,
    })
}

fn ibans(party: &Value) -> Vec<String> {
    let accounts = party.list("/bank_accounts").iter().filter(|account| is_set(account.at("/active")));
    let numbers =
        accounts.flat_map(|account| account.list("/numbers")).filter(|number| number.at("/type") == "iban");
    numbers.filter_map(|number| number.text("/number")).map(compact).collect()
}

/// Tryton leaves out the fields that a user may not read, without an error.
fn withheld() -> Failure {
    Failure::unknown("Tryton's answer lacks a field. Check the access rights of the key's user.")
}

fn party(id: &str) -> Result<i64, Failure> {
    id.parse().map_err(|_| Failure::refused("The supplier must be given by its id in Tryton, a number."))
}

fn encoded(value: &Value) -> String {
    URL_SAFE.encode(value.to_string())
}

fn decimal(amount: Decimal) -> Value {
    json!({"__class__": "Decimal", "decimal": amount.to_string()})
}

fn date(date: NaiveDate) -> Value {
    json!({"__class__": "date", "year": date.year(), "month": date.month(), "day": date.day()})
}

/// On SQLite, Tryton gives a true boolean as 1.
fn is_set(flag: &Value) -> bool {
    flag == true || flag == 1
}
