use std::collections::BTreeMap;

use countersign_http::stand_in::{Request, Response, StandIn, impatient_client};
use parking_lot::Mutex;

use super::*;

const INVOICES: &str = "Purchase%20Invoice";

/// As much of Frappe as the connector uses.
struct Frappe {
    tables: BTreeMap<&'static str, Vec<Value>>,
    entered: usize,
    /// Replaces the answer to the next request with this method, after acting on it.
    lose: Option<(&'static str, Response)>,
}

impl Frappe {
    fn new() -> Self {
        let supplier = |id: &str, name: &str, tax_id: Value| json!({"name": id, "supplier_name": name, "tax_id": tax_id, "disabled": 0});
        let depots = (1000..1025)
            .map(|number| supplier(&format!("S{number}"), &format!("Depot {number}"), Value::Null));
        let order = json!({"name": "PO-1", "company": "Riverside Council", "supplier": "S1", "status": "To Bill", "currency": "EUR", "net_total": 100.0, "grand_total": 100});
        let tables = BTreeMap::from([
            ("Company", vec![json!({"name": "Riverside Council"})]),
            ("Account", vec![json!({"name": "Office"}), json!({"name": "VAT"})]),
            ("Supplier", depots.chain([supplier("S1", SUPPLIER, "BE0897290877".into())]).collect()),
            (
                "Bank%20Account",
                vec![
                    json!({"party_type": "Supplier", "party": "S1", "disabled": 0, "iban": "DE89 3704 0044 0532 0130 00"}),
                ],
            ),
            ("Purchase%20Order", vec![order]),
            (INVOICES, Vec::new()),
        ]);
        Self { tables, entered: 0, lose: None }
    }

    fn answer(&mut self, request: &Request) -> Response {
        if request.header("authorization") != Some("token key:s3cret") {
            return Response::json(401, json!({"exc_type": "AuthenticationError"}));
        }
        let mut path = request.path.strip_prefix("/api/resource/").unwrap().split('/');
        let (table, name, body) =
            (self.tables.get_mut(path.next().unwrap()).unwrap(), path.next(), request.json());
        let at = table.iter().position(|row| name.is_some() && row.text("/name") == name);
        let data = match &*request.method {
            "GET" => list(table, request),
            "POST" => {
                let cents = |amount: &Value| (amount.as_f64().unwrap() * 100.0).round();
                let lines = body
                    .list("/items")
                    .iter()
                    .map(|item| cents(&item["rate"]) * item["qty"].as_f64().unwrap());
                let total: f64 =
                    lines.chain(body.list("/taxes").iter().map(|tax| cents(&tax["tax_amount"]))).sum();
                self.entered += 1;
                let set = json!({"name": format!("PI-{}", self.entered), "docstatus": 0, "grand_total": total / 100.0, "rounded_total": 0, "modified": "1"});
                table.push(with(body, set));
                table.last().unwrap().clone()
            }
            "PUT" => {
                let row = &mut table[at.unwrap()];
                assert!(row["modified"] == body["modified"] && row["docstatus"] == 0);
                *row = with(with(row.clone(), body), json!({"modified": "2"}));
                row.clone()
            }
            _ => table.remove(at.unwrap()),
        };
        self.lose
            .take_if(|(method, _)| *method == request.method)
            .map_or(Response::ok(json!({"data": data})), |(_, lost)| lost)
    }
}

fn list(table: &[Value], request: &Request) -> Value {
    let param = |name| serde_json::from_str::<Value>(request.param(name).unwrap()).unwrap();
    let passes = |row: &Value, filter: &Value| {
        let (have, wanted) = (&row[filter.text("/0").unwrap()], &filter[2]);
        let letters =
            |text: &Value| text.as_str().unwrap().trim_matches('%').replace('%', "_").to_lowercase();
        match filter.text("/1").unwrap() {
            "=" => have == wanted,
            "!=" => have != wanted,
            "in" => wanted.list("").contains(have),
            _ => letters(have).contains(&letters(wanted)),
        }
    };
    let (filters, fields) = (param("filters"), param("fields"));
    let count = |name| param(name).as_u64().unwrap() as usize;
    let rows = table.iter().filter(|row| filters.list("").iter().all(|filter| passes(row, filter)));
    let asked = |row: &Value| {
        fields
            .list("")
            .iter()
            .map(|field| field.as_str().unwrap())
            .map(|field| (field, row[field].clone()))
            .collect::<Value>()
    };
    rows.skip(count("limit_start")).take(count("limit_page_length")).map(asked).collect()
}

async fn start(http: reqwest::Client) -> (StandIn, Arc<Mutex<Frappe>>, Erp) {
    let (server, frappe) = (StandIn::start().await, Arc::new(Mutex::new(Frappe::new())));
    let served = frappe.clone();
    server.on("", move |request| served.lock().answer(request));
    let config = json!({"system": "erpnext", "url": server.url(), "token": "key:s3cret", "expense_account": "Office", "tax_account": "VAT"});
    (server, frappe, connect(config, http).unwrap())
}

fn posted(frappe: &Mutex<Frappe>) -> usize {
    frappe.lock().tables[INVOICES].iter().filter(|invoice| invoice["docstatus"] == 1).count()
}

#[tokio::test]
async fn it_keeps_the_books() {
    let (_server, frappe, erp) = start(client()).await;
    keeps_the_books(&erp, "PO-1").await;
    assert_eq!(posted(&frappe), 4);
    let invoices = &frappe.lock().tables[INVOICES];
    assert!(
        invoices.len() == 4
            && invoices[0]["items"][0]["description"] == "Paper &lt;A4>"
            && invoices[3]["is_return"] == 1
    );
}

#[tokio::test]
async fn a_lost_answer_never_posts_twice() {
    for lost in
        [("POST", Response::Raw(Vec::new())), ("PUT", Response::bytes(504, "")), ("PUT", Response::Silence)]
    {
        let ((_server, frappe, erp), invoice) = (start(impatient_client()).await, invoice("S1", "A/1"));
        frappe.lock().lose = Some(lost.clone());
        assert!(matches!(perform(&erp, "post_invoice", &invoice, "k").await, Delivery::Unknown { .. }));
        assert_eq!(
            matches!(look_up(&erp, "post_invoice", &invoice, "k").await, Finding::Happened(_)),
            lost.0 == "PUT"
        );
        done(&erp, "post_invoice", &invoice, "k").await;
        assert_eq!((posted(&frappe), frappe.lock().entered), (1, 1));
    }
}

#[tokio::test]
async fn a_draft_that_arrives_late_is_not_posted_as_well() {
    let ((server, frappe, erp), invoice) = (start(client()).await, invoice("S1", "A/1"));
    let first = done(&erp, "post_invoice", &invoice, "k").await;
    // A stalled node searched before that, and goes on now.
    server.once(INVOICES, Response::ok(json!({"data": []})));
    assert_eq!(done(&erp, "post_invoice", &invoice, "k").await, first);
    assert_eq!((posted(&frappe), frappe.lock().entered), (1, 2));

    frappe.lock().tables.get_mut(INVOICES).unwrap()[0]["docstatus"] = 0.into();
    refused(&erp, "post_invoice", &invoice, "k", "several drafts").await;
}

#[tokio::test]
async fn each_failure_has_its_class() {
    let ((server, frappe, erp), invoice) = (start(client()).await, invoice("S1", "A/1"));
    for response in [
        Response::bytes(429, "").header("retry-after", "3"),
        Response::bytes(502, ""),
        Response::bytes(200, "<html>"),
    ] {
        server.once("", response);
        assert!(matches!(perform(&erp, "post_invoice", &invoice, "k").await, Delivery::NotNow { .. }));
    }
    server.once("", Response::json(401, json!({"exception": "Bad key:s3cret"})));
    refused(&erp, "post_invoice", &invoice, "k", "expired").await;
    server.once("", Response::bytes(500, ""));
    assert_eq!(look_up(&erp, "post_invoice", &invoice, "k").await, Finding::CannotTell);

    let messages = json!([json!({"message": "The period is closed"}).to_string()]).to_string();
    server.once("PUT /PI-1", Response::json(417, json!({"_server_messages": messages})));
    refused(&erp, "post_invoice", &invoice, "k", "The period is closed").await;
    assert!(frappe.lock().tables[INVOICES].is_empty());
}
