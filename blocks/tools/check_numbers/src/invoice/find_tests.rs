//! Made-up invoices of the kinds that people get.

use serde_json::{Value, json};

use super::*;

fn found(page: &str) -> Found {
    let (own_names, usual_currencies) = (&["Quay Stores".to_owned()], &["USD".to_owned()]);
    find(page, Conventions::of(page), Reader { own_names, usual_currencies })
}

/// Number, date, supplier, currency, tax, total and what is left to pay. `check` must have no doubt of them.
fn reads(page: &str, expected: &str) -> Checked {
    let Found { invoice, .. } = found(page);
    let Invoice { number, date, supplier, currency, tax, total, payable, .. } = &invoice;
    assert_eq!(format!("{number}|{date}|{supplier}|{currency}|{tax}|{total}|{payable}"), expected);
    let checked =
        check(Said { stated: invoice, ..Said::default() }, page, Conventions::of(page), Reader::default());
    assert_eq!(checked.doubts, [""; 0], "{expected}");
    checked
}

fn lines(checked: &Checked) -> Value {
    checked.lines.iter().map(|line| json!([line.description, line.amount])).collect()
}

const BRITISH: &str = "Fenwick Paper Ltd\n4 Mill Lane, Leeds\nVAT No. GB 123 4567 89\n\nTAX INVOICE\n\n\
    Bill to:\nHarbour Clinic Ltd\nVAT No. GB 555 0101 22\n\nInvoice No.\tA-2041\nInvoice date\t13/03/2027\n\
    Due date\t12/04/2027\nYour order\tPO-7\n\nItem\tQty\tPrice\tAmount\nPaper\t70\t10.00\t700.00\n\
    Toner\t3\t100.00\t300.00\n\nSubtotal\t1,000.00\nVAT 20%\t200.00\nTotal\t£1,200.00\n\n\
    Sort code 20-00-00\nAccount number 55779911";

#[test]
fn labelled_values_and_lines_are_read_however_the_file_was_saved() {
    for page in [
        BRITISH.to_owned(),
        format!("\u{feff}{}", BRITISH.replace('\n', "\r\n")),
        BRITISH.replace('\t', "    "),
    ] {
        let checked = reads(&page, "A-2041|2027-03-13|Fenwick Paper Ltd|GBP|200.00|1200.00|1200.00");
        assert_eq!(lines(&checked), json!([["Paper", "700.00"], ["Toner", "300.00"]]));
        let Invoice { tax_id, due_date, order, account, .. } = checked.invoice;
        assert_eq!([tax_id, due_date, order, account], ["GB123456789", "2027-04-12", "PO-7", "55779911"]);
    }
}

#[test]
fn each_language_and_layout_is_read() {
    reads(
        "Brandt Elektro GmbH - Am Hafen 2 - 88131 Lindau\n\nSeebad Betriebs GmbH\nUferweg 1\n88131 Lindau\n\n\
         Rechnungsnr.\tKundennr.\tDatum\n2027-0158\t4471\t02.03.2027\n\nLieferdatum 26.02.2027\n\n\
         Summe netto\t300,00 €\nzzgl. 19 % USt. auf 200,00 €\t38,00 €\nzzgl. 7 % USt. auf 100,00 €\t7,00 €\n\
         Gesamtbetrag\t345,00 €\nBei Zahlung bis 10.03.2027 mit 2 % Skonto zu zahlen: 338,10 €",
        "2027-0158|2027-03-02|Brandt Elektro GmbH|EUR|45.00|345.00|345.00",
    );
    reads(
        "Facture n° F27/031 du 04/02/2027\n\nClient :\nMairie de Sault\n\nMontant HT\tTVA\tMontant TTC\n\
         1 250,00\t250,00\t1 500,00\n\nAcompte versé\t500,00 €\nNet à payer\t1 000,00 €\n\n\
         Atelier Roux SARL au capital de 8 000,00 € - SIRET 123 456 789 00012",
        "F27/031|2027-02-04|Atelier Roux SARL|EUR|250.00|1500.00|1000.00",
    );
    reads(
        "Vidrios Luna S.L.\nCIF B12345678\n\nFactura Nº: 77/2027\nFecha: 5 de marzo de 2027\n\n\
         Base imponible\t80,00\nIVA 21%\t16,80\nTotal factura\t96,80 EUR",
        "77/2027|2027-03-05|Vidrios Luna S.L.|EUR|16.80|96.80|96.80",
    );
    reads(
        "Officina Neri S.r.l.\nP. IVA 01234567890\n\nFattura n. 12 del 3 giugno 2027\n\n\
         Imponibile € 200,00\nIVA 22% € 44,00\nTotale documento € 244,00",
        "12|2027-06-03|Officina Neri S.r.l.|EUR|44.00|244.00|244.00",
    );
    reads(
        "Sold By: Kaveri Retail Pvt Ltd, Pune\nGSTIN 27AAACK1234F1Z5\n\nInvoice No : # BLR_27-0009\n\
         Order Date: 14-01-2027\nInvoice Date: 16-01-2027\n\nTaxable value\t1,000.00\nCGST 9%\t90.00\nSGST 9%\t90.00\n\
         Grand Total\tRs. 1,180.00",
        "BLR_27-0009|2027-01-16|Kaveri Retail Pvt Ltd|INR|180.00|1180.00|1180.00",
    );
    reads(
        "Klantnummer:\nFactuurnummer:\nFactuurdatum:\n555\n9001\n3-4-2027\n\nDe Fiets B.V.\nKvK 12345678\n\n\
         Totaal incl. btw\t€ 121,00\nWaarvan 21% btw\t€ 21,00",
        "9001|2027-04-03|De Fiets B.V.|EUR|21.00|121.00|121.00",
    );
    reads(
        "From\tTo\nPine Studio\tQuay Stores\nAustin, TX 78701\tReno, NV 89501\n\nInvoice #1042\nDate: 03/04/2027\n\n\
         Subtotal\t$500.00\nDiscount\t$50.00\nShipping\t$12.00\nSales tax\t$37.13\nTotal\t$499.13",
        "1042|2027-03-04|Pine Studio|USD|37.13|499.13|499.13",
    );
}

#[test]
fn a_heading_whose_cells_ran_together_swaps_no_amounts() {
    let page =
        "Total EUR\t60.00\n\nVAT %\tNet VAT amount\tTotal\n20 %\t50.00\t10.00\t60.00\n50.00\t10.00\t60.00";
    assert_eq!(found(page).invoice.tax, "10.00");
}

#[test]
fn a_credit_note_has_its_own_number_and_negative_lines() {
    let page = BRITISH.replace("TAX INVOICE", "Credit note CN-9");
    let checked = reads(&page, "CN-9|2027-03-13|Fenwick Paper Ltd|GBP|-200.00|-1200.00|-1200.00");
    assert_eq!(lines(&checked), json!([["Paper", "-700.00"], ["Toner", "-300.00"]]));
}

#[test]
fn a_mention_of_a_credit_or_of_a_discount_changes_no_amount() {
    let whole = "A-2041|2027-03-13|Fenwick Paper Ltd|GBP|200.00|1200.00|1200.00";
    reads(&BRITISH.replace("Toner\t3\t100.00\t300.00", "Toner\t350.00\nCredit note 4\t-50.00"), whole);
    reads(&format!("{BRITISH}\nPayable within 10 days\t1,176.00"), whole);
    reads(&BRITISH.replace("Subtotal\t1,000.00\nVAT 20%\t200.00\nTotal", "Total 1,000.00 200.00"), whole);
    let page = format!("{BRITISH}\n\nCredit note");
    let said = Said { stated: found(&page).invoice, ..Said::default() };
    let checked = check(said, &page, Conventions::of(&page), Reader::default());
    assert!(
        checked.invoice.total == "1200.00" && checked.doubts.concat().contains("looks like a credit note")
    );
}

#[test]
fn a_bare_dollar_follows_the_page_before_the_settings_and_is_noted() {
    let page = "Ada Frost\nada@example.org\n\nInvoice 7\nDate: 1 May 2027\nBill to: Quay Stores\n\nEditing\t$90.00\nTotal\t$90.00";
    reads(page, "7|2027-05-01|Ada Frost|USD|0.00|90.00|90.00");
    assert!(found(page).notes.concat().contains("USD, as the settings say"));
    assert_eq!(found(&format!("{page}\nABN 51 824 753 556")).invoice.currency, "AUD");
    assert_eq!(found(&format!("{page}\nAll prices in CAD\nAustralia")).invoice.currency, "CAD");
    assert_eq!(found(&format!("{page}\nCanada\nAustralia")).missing, ["currency"]);
}

#[test]
fn what_is_unclear_or_does_not_add_up_is_left_to_others() {
    let amounts = ["net", "tax", "total", "payable"];
    let cases: [(&str, &str, &[&str]); 9] = [
        ("Total\t£1,200.00", "Total\t£1,300.00", &amounts),
        ("Total\t£1,200.00", "Less deposit\t500.00\nTotal\t£700.00", &amounts),
        ("Total\t£1,200.00", "Total\t£1,200.00\nPrevious balance\t80.00\nTotal due\t£1,280.00", &amounts),
        ("Total\t£1,200.00", "Total\t£1,200.00\nCarriage\t30.00\nIn all\t1,230.00", &amounts),
        ("Total\t£1,200.00", "In all\t£1,200.00", &amounts),
        ("Total\t£1,200.00", "Total\t£1,200.00\nBalance due\t-40.00", &amounts),
        ("Your order", "Invoice number", &["number"]),
        ("13/03/2027\nDue date\t12/04/2027", "02/03/2027", &["date"]),
        ("Fenwick Paper Ltd\n4 Mill", "4 Mill", &["supplier"]),
    ];
    for (old, new, missing) in cases {
        assert_eq!(found(&BRITISH.replace(old, new)).missing, missing, "{new}");
    }
    let unlabelled = "Harbour Clinic Ltd\n1 Quay Road\n\nFenwick Paper Ltd\n4 Mill Lane\n\nInvoice 7";
    assert_eq!(found(unlabelled).invoice.supplier, "");
    assert_eq!(found("Quay Stores Ltd\n1 Quay Road\n\nInvoice 7").invoice.supplier, "");
}

#[test]
fn no_change_to_one_figure_yields_a_total_that_the_rest_contradicts() {
    for (at, digit) in BRITISH.char_indices().filter(|(_, c)| c.is_ascii_digit()) {
        let mut page = BRITISH.to_owned();
        page.replace_range(at..=at, if digit == '9' { "1" } else { "9" });
        assert!(["", "1200.00"].contains(&found(&page).invoice.total.as_str()), "{page}");
    }
    let huge = format!("Total {0}.00\nVAT 20% {0}.00\nNet {0}.00", "7".repeat(26));
    assert_eq!(found(&huge).invoice.total, "");
}
