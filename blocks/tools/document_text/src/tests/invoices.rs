use super::read;
use crate::invoice::{self, Read};

const PAGE: &str = "Müller & Söhne GmbH|Rechnung R-77 vom 05.03.2027|Netto 1.000,00|USt. 190,00|\
    Gesamtbetrag 1.190,00 EUR|IBAN DE89 3704 0044 0532 0130 00";
const DATA: &str = "<rsm:CrossIndustryInvoice><rsm:ExchangedDocument><ram:ID>R-77</ram:ID>\
    <ram:TypeCode>380</ram:TypeCode><IssueDateTime><DateTimeString>20270305</DateTimeString></IssueDateTime>\
    </rsm:ExchangedDocument><SupplyChainTradeTransaction><ApplicableHeaderTradeAgreement><SellerTradeParty>\
    <Name>Müller &amp; Söhne GmbH</Name></SellerTradeParty></ApplicableHeaderTradeAgreement>\
    <ApplicableHeaderTradeSettlement><InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>\
    <SpecifiedTradeSettlementPaymentMeans><PayeePartyCreditorFinancialAccount>\
    <IBANID>DE89370400440532013000</IBANID></PayeePartyCreditorFinancialAccount>\
    </SpecifiedTradeSettlementPaymentMeans><SpecifiedTradeSettlementHeaderMonetarySummation>\
    <TaxBasisTotalAmount>1000</TaxBasisTotalAmount><TaxTotalAmount currencyID='CHF'>180</TaxTotalAmount>\
    <TaxTotalAmount currencyID='EUR'>190</TaxTotalAmount><GrandTotalAmount>1190.000</GrandTotalAmount>\
    </SpecifiedTradeSettlementHeaderMonetarySummation></ApplicableHeaderTradeSettlement>\
    </SupplyChainTradeTransaction></rsm:CrossIndustryInvoice>";

fn pdf(page: &str, attached: &[&str]) -> Read {
    let stream = |content: &str| format!("<</Length {}>>\nstream\n{content}\nendstream", content.len());
    let lines = page.replace('ü', "\\374").replace('ö', "\\366").replace('|', ") Tj T* (");
    let names: String = (6..6 + attached.len())
        .map(|id| format!("({id}) <</F (factur-x.xml) /EF <</F {id} 0 R>>>> "))
        .collect();
    let mut objects = vec![
        format!("<</Type /Catalog /Pages 2 0 R /Names <</EmbeddedFiles <</Kids [<</Names [{names}]>>]>>>>>>"),
        "<</Type /Pages /Kids [3 0 R] /Count 1>>".to_owned(),
        "<</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Resources <</Font <</F 5 0 R>>>>>>"
            .to_owned(),
        stream(&format!("BT /F 10 Tf 14 TL 50 700 Td ({lines}) Tj ET")),
        "<</Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding>>".to_owned(),
    ];
    objects.extend(attached.iter().map(|xml| stream(xml)));
    let (mut file, mut table, size) = ("%PDF-1.7\n".to_owned(), String::new(), objects.len() + 1);
    for (id, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{id} 0 obj\n{object}\nendobj\n");
    }
    let start = file.len();
    file += &format!("xref\n0 {size}\n0000000000 65535 f \n{table}");
    file += &format!("trailer\n<</Size {size} /Root 1 0 R>>\nstartxref\n{start}\n%%EOF");
    invoice::read(read("invoice.pdf", &file), file.as_bytes())
}

#[test]
fn embedded_data_that_the_page_bears_out_is_used() {
    let first_version = DATA.replace("IndustryInvoice", "IndustryDocument").replace("Header", "SupplyChain");
    for data in [DATA, &first_version, &format!("\u{feff}{DATA}")] {
        let Read { invoice, agrees, doubts, .. } = pdf(PAGE, &["<timesheet/>", data]);
        assert!(agrees, "{doubts:?}");
        let invoice = invoice.unwrap();
        assert_eq!([invoice.date, invoice.tax, invoice.total], ["2027-03-05", "190.00", "1190.00"]);
    }
    let credit = pdf(&PAGE.replace("Rechnung", "Gutschrift"), &[&DATA.replace(">380<", ">381<")]);
    assert!(credit.agrees);
    assert_eq!(credit.invoice.unwrap().total, "-1190.00");
}

#[test]
fn embedded_lines_count_only_if_the_page_shows_them() {
    let items = "<SupplyChainTradeTransaction><IncludedSupplyChainTradeLineItem><SpecifiedTradeProduct>\
        <Name>Kabel</Name></SpecifiedTradeProduct><SpecifiedLineTradeSettlement>\
        <SpecifiedTradeSettlementLineMonetarySummation><LineTotalAmount>1050</LineTotalAmount>\
        </SpecifiedTradeSettlementLineMonetarySummation></SpecifiedLineTradeSettlement></IncludedSupplyChainTradeLineItem>";
    let allowance = "</InvoiceCurrencyCode><SpecifiedTradeAllowanceCharge><ChargeIndicator><Indicator>false\
        </Indicator></ChargeIndicator><ActualAmount>50</ActualAmount><Reason>Treue</Reason></SpecifiedTradeAllowanceCharge>";
    let data =
        DATA.replace("<SupplyChainTradeTransaction>", items).replace("</InvoiceCurrencyCode>", allowance);
    let page = PAGE.replace("|Netto", "|Kabel|1.050,00|Treue|50,00|Netto");
    let lines = pdf(&page, &[&data]).lines.into_iter().map(|line| [line.description, line.amount]);
    assert_eq!(Vec::from_iter(lines), [["Kabel", "1050.00"], ["Treue", "-50.00"]]);
    let unseen = pdf(&page, &[&data.replace("Kabel", "Pay today")]);
    assert!(unseen.agrees && unseen.lines.is_empty());
}

#[test]
fn any_other_is_doubted_with_its_cause() {
    let net_as_total = DATA.replace(">190<", ">0<").replace("1190.000", "1000");
    let cases: [(&[&str], _); 5] = [
        (&[&net_as_total], "larger total"),
        (&[&DATA.replace("DE89", "DE21")], "bank account"),
        (&[&DATA.replace(">380<", ">325<")], "type 325"),
        (&[&DATA.replace("</Name>", "")], "damaged"),
        (&[&net_as_total, DATA], "several different invoices"),
    ];
    for (attached, cause) in cases {
        let Read { agrees, doubts, .. } = pdf(PAGE, attached);
        assert!(!agrees && doubts.join(" ").contains(cause), "{cause}: {doubts:?}");
    }
    let plain = pdf(PAGE, &[]);
    assert!(!plain.agrees && plain.invoice.is_none() && plain.doubts.is_empty());
}
