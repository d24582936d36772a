mod erpnext;
mod tryton;

use countersign_http::stand_in::client;
use countersign_types::Schema;

use super::*;

const SUPPLIER: &str = "Zoë's 100% Paper";

fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn connect(config: Value, http: reqwest::Client) -> Result<Erp, SetupError> {
    let config = with(json!({"company": "Riverside Council", "bank_details": true}), config);
    Schema::compile(serde_json::from_str(FORM).unwrap()).unwrap().check(&config).unwrap();
    let config: Config = serde_json::from_value(config).unwrap();
    assert!(!format!("{config:?}").contains("s3cret"));
    Erp::new(Some(config), http)
}

fn invoice(supplier: &str, number: &str) -> Value {
    let lines = json!([{"description": "Paper <A4>", "amount": "100.10"}, {"description": "Delivery", "amount": "0.20"}]);
    let amounts = json!({"currency": "EUR", "lines": lines, "tax": "21.06", "total": "121.36"});
    with(
        json!({"supplier": supplier, "supplier_name": SUPPLIER, "number": number, "date": "2026-03-02"}),
        amounts,
    )
}

async fn perform(erp: &Erp, operation: &str, payload: &Value, key: &str) -> Delivery {
    let schemas = &erp.manifest().operations[operation];
    schemas.input.check(payload).unwrap();
    let delivery = erp.perform(Call { operation, payload, files: &[], key }).await;
    if let Delivery::Done(output) = &delivery {
        schemas.output.check(output).unwrap();
    }
    assert!(!format!("{delivery:?} {:?}", erp.route(operation, payload)).contains("s3cret"), "{delivery:?}");
    delivery
}

async fn done(erp: &Erp, operation: &str, payload: &Value, key: &str) -> Value {
    match perform(erp, operation, payload, key).await {
        Delivery::Done(output) => output,
        other => panic!("{operation} {payload}: {other:?}"),
    }
}

async fn refused(erp: &Erp, operation: &str, payload: &Value, key: &str, cause: &str) {
    let delivery = perform(erp, operation, payload, key).await;
    assert!(
        matches!(&delivery, Delivery::Refused { reason } if reason.contains(cause)),
        "{cause} in {delivery:?}"
    );
}

async fn look_up(erp: &Erp, operation: &str, payload: &Value, key: &str) -> Finding {
    erp.look_up(Call { operation, payload, files: &[], key }).await
}

/// What every ERP must do with the same suppliers and the same order.
async fn keeps_the_books(erp: &Erp, order: &str) {
    erp.health().await.unwrap();
    let found = done(erp, "find_supplier", &json!({"tax_id": "be 0897.290.877", "name": "Depot"}), "").await;
    let id = found.text("/suppliers/0/id").unwrap();
    let supplier =
        json!({"id": id, "name": SUPPLIER, "tax_id": "BE0897290877", "ibans": ["DE89370400440532013000"]});
    assert_eq!(found, json!({"suppliers": [supplier], "matched_by": "tax_id", "more": false}));
    for (name, count) in [("depot", 25), ("100% paper", 1), ("D%0", 0), ("Nobody", 0), (" ", 0)] {
        let found = done(erp, "find_supplier", &json!({"tax_id": "X1", "name": name}), "").await;
        assert_eq!(found.list("/suppliers").len(), count, "{name}");
    }
    let orders = done(erp, "find_order", &json!({"number": order}), "").await;
    assert_eq!([orders.at("/orders/0/supplier"), orders.at("/orders/0/total")], [id, "100.00"]);
    assert_eq!(done(erp, "find_order", &json!({"number": "none"}), "").await["orders"], json!([]));

    let first = invoice(id, "A/1");
    assert_eq!(look_up(erp, "post_invoice", &first, "k1").await, Finding::NotFound);
    let posted = done(erp, "post_invoice", &first, "k1").await;
    assert!(posted["posted"] == true && posted["total"] == "121.36" && posted.has("/number"));
    assert_eq!(done(erp, "post_invoice", &first, "k1").await, posted);
    assert_eq!(look_up(erp, "post_invoice", &first, "k1").await, Finding::Happened(posted));
    assert_eq!(look_up(erp, "post_invoice", &first, "k").await, Finding::NotFound);
    refused(erp, "post_invoice", &first, "k2", "already has").await;
    refused(erp, "create_invoice", &first, "k2", "already has").await;

    let second = with(invoice(id, "A/2"), json!({"due_date": "2026-04-01"}));
    let draft = done(erp, "create_invoice", &second, "k3").await;
    assert_eq!(draft["posted"], false);
    assert_eq!(look_up(erp, "create_invoice", &second, "k3").await, Finding::Happened(draft.clone()));
    refused(
        erp,
        "post_invoice",
        &with(second.clone(), json!({"tax": "21.07", "total": "121.37"})),
        "k4",
        "121.36 EUR, and not",
    )
    .await;
    refused(erp, "post_invoice", &with(second.clone(), json!({"date": "2026-03-03"})), "k4", "date").await;
    assert_eq!(done(erp, "post_invoice", &second, "k5").await["id"], draft["id"]);
    assert_eq!(done(erp, "post_invoice", &second, "k5").await["id"], draft["id"]);

    // The ERP rounds each line, and so comes to another total. The corrected invoice then goes through.
    let line = json!({"description": "Clip", "amount": "0.334"});
    let rounded = with(invoice(id, "A/3"), json!({"lines": [line, line], "tax": "0", "total": "0.668"}));
    refused(erp, "post_invoice", &rounded, "k6", "0.66 EUR, and not").await;
    done(erp, "post_invoice", &invoice(id, "A/3"), "k7").await;

    let credit =
        json!({"lines": [{"description": "Return", "amount": "-10"}], "tax": "-2.10", "total": "-12.10"});
    assert_eq!(done(erp, "post_invoice", &with(invoice(id, "C/1"), credit), "k8").await["total"], "-12.10");
    refused(
        erp,
        "post_invoice",
        &with(invoice(id, "A/4"), json!({"supplier_name": "Other"})),
        "k9",
        "not Other",
    )
    .await;
    refused(erp, "post_invoice", &invoice("9999", "A/4"), "k9", "no active supplier").await;
}

#[test]
fn what_cannot_be_posted_has_no_route() {
    let config =
        json!({"system": "tryton", "url": "http://127.0.0.1/erp", "token": "s3cret", "expense_account": "5"});
    let route = |more: Value, payload: &Value| {
        connect(with(config.clone(), more), client()).unwrap().route("post_invoice", payload)
    };
    let invoice = invoice("1", "A/1");
    assert!(route(json!({}), &invoice).unwrap_err().contains("`tax_account`"));
    assert!(
        route(json!({}), &with(invoice.clone(), json!({"total": "121"})))
            .unwrap_err()
            .contains("add up to 121.36")
    );
    assert_ne!(
        route(json!({"tax_account": "6"}), &invoice).unwrap(),
        route(json!({"tax_account": "7"}), &invoice).unwrap()
    );
    assert!(
        Erp::new(None, client())
            .unwrap()
            .route("find_order", &json!({}))
            .unwrap_err()
            .contains("[connectors.erp]")
    );
    assert!(connect(with(config, json!({"url": "http://me:pw@127.0.0.1"})), client()).is_err());
}
