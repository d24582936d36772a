//! The Cross Industry Invoice that a Factur-X or ZUGFeRD PDF carries beside its pages.

use countersign_blocks::Document;
use countersign_check_numbers::invoice::{self, CREDIT_NOTE, INVOICE, Invoice, Line, Reader, Said};
use countersign_evidence::Conventions;
use serde::Serialize;

use crate::{plain, xml::Node};

/// Type codes of UNTDID 1001. Others, such as a pro forma invoice's, are no debt to book.
const INVOICES: [&str; 12] =
    ["82", "84", "326", "380", "383", "384", "386", "389", "393", "875", "876", "877"];
const CREDIT_NOTES: [&str; 6] = ["81", "83", "261", "381", "396", "532"];

#[derive(Serialize)]
pub struct Read {
    pub document: Document,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invoice: Option<Invoice>,
    pub lines: Vec<Line>,
    pub agrees: bool,
    pub doubts: Vec<String>,
}

pub fn read(document: Document, bytes: &[u8]) -> Read {
    let files = if document.format == "pdf" { countersign_pdf_text::attached_xml(bytes) } else { Vec::new() };
    let (mut found, mut doubts) = (Vec::new(), Vec::new());
    for file in files {
        match parse(&file) {
            Ok(invoice) => found.extend(invoice),
            Err(why) => doubts.push(why),
        }
    }
    found.dedup();
    if found.len() > 1 {
        doubts.push("The PDF carries the data of several different invoices.".to_owned());
    }
    let checked = found.pop().map(|(mut stated, lines)| {
        // These are not needed, and many pages leave them out.
        invoice::keep_shown([&mut stated.tax_id, &mut stated.order], &document.text);
        let said = Said { stated, lines, ..Said::default() };
        let checked =
            invoice::check(said, &document.text, Conventions::of(&document.text), Reader::default());
        doubts.extend(checked.doubts.iter().map(|doubt| format!("In the embedded data: {doubt}")));
        (checked.invoice, checked.lines)
    });
    let (invoice, lines) = checked.unzip();
    let (agrees, lines) = (invoice.is_some() && doubts.is_empty(), lines.unwrap_or_default());
    Read { agrees, document, invoice, lines, doubts }
}

/// `None` for XML of another kind.
fn parse(file: &[u8]) -> Result<Option<(Invoice, Vec<Line>)>, String> {
    let damaged = || "An XML file in the PDF is damaged.".to_owned();
    let text = plain::decode(file).filter(|text| !text.is_empty()).ok_or_else(damaged)?;
    let mut lines = Vec::new();
    let root = Node::stream(&text, &["IncludedSupplyChainTradeLineItem"], |item| {
        let sums = part(part(Some(item), "TradeSettlement"), "MonetarySummation");
        let description = text_at(Some(item), &["SpecifiedTradeProduct", "Name"]);
        let line = Line { description, amount: text_at(sums, &["LineTotalAmount"]) };
        lines.extend(Some(line).filter(|line| !line.amount.is_empty()));
        Ok(())
    });
    let root = root.map_err(|_| damaged())?;
    if !matches!(root.name, "CrossIndustryInvoice" | "CrossIndustryDocument") {
        return Ok(None);
    }
    let head = part(Some(&root), "ExchangedDocument");
    let trade = part(Some(&root), "TradeTransaction");
    let (agreement, settlement) = (part(trade, "TradeAgreement"), part(trade, "TradeSettlement"));
    let (seller, sums) = (part(agreement, "SellerTradeParty"), part(settlement, "MonetarySummation"));

    let kind = match text_at(head, &["TypeCode"]).as_str() {
        code if INVOICES.contains(&code) => INVOICE,
        code if CREDIT_NOTES.contains(&code) => CREDIT_NOTE,
        code => {
            return Err(format!(
                "The embedded data is of type {code:.8}, which is no invoice or credit note."
            ));
        }
    };
    let currency = text_at(settlement, &["InvoiceCurrencyCode"]);
    // The tax can be given a second time, in the currency in which it is owed.
    let tax = all(sums, "TaxTotalAmount")
        .find(|tax| tax.attribute("currencyID").is_none_or(|own| own == currency.as_str()));
    let tax_id = all(seller, "SpecifiedTaxRegistration")
        .filter_map(|registration| registration.child("ID"))
        .min_by_key(|id| !id.is("schemeID", "VA"));
    let accounts = all(settlement, "SpecifiedTradeSettlementPaymentMeans")
        .filter_map(|means| means.child("PayeePartyCreditorFinancialAccount"))
        .filter_map(|account| account.child("IBANID").or(account.child("ProprietaryID")));
    // An earlier date is that of a discount.
    let due_dates = all(settlement, "SpecifiedTradePaymentTerms")
        .map(|terms| date(text_at(Some(terms), &["DueDateDateTime", "DateTimeString"])));
    let order = part(part(agreement, "BuyerOrderReferencedDocument"), "ID");
    lines.extend(all(settlement, "SpecifiedTradeAllowanceCharge").map(allowance_or_charge));
    let invoice = Invoice {
        kind: kind.to_owned(),
        supplier: text_at(seller, &["Name"]),
        tax_id: text_at(tax_id, &[]),
        number: text_at(head, &["ID"]),
        date: date(text_at(head, &["IssueDateTime", "DateTimeString"])),
        due_date: due_dates.max().unwrap_or_default(),
        net: text_at(sums, &["TaxBasisTotalAmount"]),
        tax: text_at(tax, &[]),
        total: text_at(sums, &["GrandTotalAmount"]),
        payable: text_at(sums, &["DuePayableAmount"]),
        account: accounts.map(|id| text_at(Some(id), &[])).find(|id| !id.is_empty()).unwrap_or_default(),
        order: text_at(order, &[]),
        currency,
    };
    Ok(Some((invoice, lines)))
}

fn allowance_or_charge(node: &Node<'_>) -> Line {
    let text = |path| text_at(Some(node), path);
    let amount = text(&["ActualAmount"]);
    let amount = match (text(&["ChargeIndicator", "Indicator"]).as_str(), amount.strip_prefix('-')) {
        ("true", _) => amount,
        (_, Some(size)) => size.to_owned(),
        (_, None) => format!("-{amount}"),
    };
    Line { description: text(&["Reason"]), amount }
}

/// ZUGFeRD 1 begins these names otherwise than later versions do.
fn part<'n, 'a>(parent: Option<&'n Node<'a>>, ending: &str) -> Option<&'n Node<'a>> {
    parent?.children.iter().find(|child| child.name.ends_with(ending))
}

fn all<'n, 'a>(parent: Option<&'n Node<'a>>, name: &'n str) -> impl Iterator<Item = &'n Node<'a>> {
    parent.into_iter().flat_map(move |parent| parent.all(name))
}

fn text_at(node: Option<&Node<'_>>, path: &[&str]) -> String {
    node.and_then(|node| node.at(path)).map(|node| node.text().trim().to_owned()).unwrap_or_default()
}

fn date(digits: String) -> String {
    match (digits.get(..4), digits.get(4..6), digits.get(6..)) {
        (Some(year), Some(month), Some(day)) if digits.len() == 8 => format!("{year}-{month}-{day}"),
        _ => digits,
    }
}
