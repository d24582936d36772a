use serde_json::{Value, json};

use super::*;

const PAGE: &str = "Fenwick Paper Ltd, VAT GB 123 4567 89\nShare capital £50,000.00\nInvoice A-2041\n\
    Date 13/03/2027\nPaper 700.00\nToner 300.00\nSubtotal 1,000.00\nVAT 20% 200.00\nTotal £1,200.00\n\
    IBAN GB82 WEST 1234 5698 7654 32 BIC WESTGB2L";

fn copied(changes: Value) -> Invoice {
    let mut values = json!({
        "kind": "invoice", "supplier": "Fenwick Paper Ltd", "tax_id": "GB 123 4567 89", "number": "A-2041",
        "date": "13/03/2027", "currency": "GBP", "net": "1,000.00", "tax": "200.00", "total": "1,200.00",
    });
    values.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(values).unwrap()
}

fn on(page: &str, changes: Value) -> Checked {
    check(Said { copied: copied(changes), ..Said::default() }, page, Conventions::of(page), Reader::default())
}

fn doubted(page: &str, changes: Value, words: &str) {
    let checked = on(page, changes);
    assert!(!checked.ok && checked.doubts.join(" ").contains(words), "{words}: {:?}", checked.doubts);
}

#[test]
fn a_right_copy_is_read_and_an_account_that_it_left_out_is_found() {
    let Checked { doubts, invoice, accounts, keys, .. } = on(PAGE, json!({ "tax": "" }));
    assert_eq!(doubts, [""; 0]);
    assert_eq!([invoice.date, invoice.tax, invoice.payable], ["2027-03-13", "200.00", "1200.00"]);
    assert_eq!([invoice.tax_id, keys.supplier, keys.number], ["GB123456789", "FENWICKPAPERLTD", "A2041"]);
    assert_eq!(accounts, ["GB82WEST12345698765432"]);
    assert!(on(&PAGE.replace("Total £", "Total\n\n£"), json!({})).ok);
}

#[test]
fn a_german_invoice_number_is_no_account() {
    assert!(super::words::ibans("Rechnung Nr. 2026-0158 vom 15.12.2026").is_empty());
}

#[test]
fn no_other_figure_of_the_page_passes_for_the_total_even_if_it_adds_up() {
    let unlabelled = PAGE.replace("Subtotal", "Total").replace("Total £", "In all £");
    for page in [PAGE, &unlabelled] {
        for wrong in ["50,000.00", "2041", "700.00", "300.00", "1,000.00", "200.00", "20", "12,000.00", "0"] {
            assert!(!on(page, json!({ "net": wrong, "tax": "0", "total": wrong })).ok, "{wrong}");
        }
    }
}

#[test]
fn each_kind_of_misreading_is_named() {
    doubted(PAGE, json!({ "tax": "300.00" }), "do not make the total");
    doubted(PAGE, json!({ "number": "A-204" }), "number “A-204” is not on the page");
    doubted(PAGE, json!({ "date": "14/03/2027" }), "date 2027-03-14 is not on the page");
    doubted(PAGE, json!({ "account": "GB00 1111" }), "bank account");
    doubted(PAGE, json!({ "currency": "EUR" }), "EUR is not on the page");
    doubted(PAGE, json!({ "kind": "credit_note" }), "does not show one");
    doubted(PAGE, json!({ "total": "9".repeat(28) }), "is no amount of money");
    doubted(PAGE, json!({ "total": "" }), "total is missing");
    doubted(&PAGE.replace("13/03", "02/03"), json!({ "date": "02/03/2027" }), "can mean");
    doubted(&format!("{PAGE}\nVAT in EUR 230.00"), json!({ "currency": "EUR" }), "another currency");
    doubted(&format!("{}\nIn CAD", PAGE.replace('£', "$")), json!({ "currency": "USD" }), "several");
    doubted(&format!("Bill to:\nQuay Ltd\n\n{PAGE}"), json!({ "supplier": "Quay Ltd" }), "is the customer");
    doubted(&format!("{PAGE}\nBalance due -50.00"), json!({ "payable": "-50.00" }), "is negative");
    doubted(PAGE, json!({ "net": "200.00", "tax": "1,000.00" }), "too large for the net");
    let deposit = format!("{PAGE}\nDeposit 450.00\nBalance due 750.00");
    doubted(&deposit, json!({}), "asks for 750.00");
    assert!(on(&deposit, json!({ "payable": "750.00" })).ok);
}

#[test]
fn a_credit_note_is_negative_however_it_is_printed() {
    let (titled, signed) = (PAGE.replace("Invoice", "Credit note"), PAGE.replace("£1,2", "-£1,2"));
    for (page, changes) in
        [(titled, json!({ "kind": "credit_note" })), (signed, json!({ "total": "-1,200.00" }))]
    {
        let Checked { ok, invoice, .. } = on(&page, changes);
        assert!(ok);
        assert_eq!([invoice.net, invoice.tax, invoice.total], ["-1000.00", "-200.00", "-1200.00"]);
        doubted(&page, json!({}), "looks like a credit note");
    }
}

#[test]
fn a_corrected_total_carries_the_amounts_that_follow_from_it() {
    let wrong = on(PAGE, json!({ "total": "1,000.00", "tax": "0", "order": "7" })).invoice;
    let by = serde_json::from_value(json!({ "total": "1200.00", "tax": "200", "order": "-" })).unwrap();
    let checked = check(
        Said { stated: wrong.corrected(by), ..Said::default() },
        PAGE,
        Conventions::of(PAGE),
        Reader::default(),
    );
    assert!(checked.ok);
    assert_eq!(checked.invoice, on(PAGE, json!({})).invoice);
}
