//! What invoices call things, in English, German, French, Dutch, Spanish, Italian, Portuguese and Polish.

use std::sync::LazyLock;

use regex::Regex;

pub type Label = LazyLock<Regex>;

/// Case and the width of spaces do not count. Words part at anything but ASCII letters and digits,
/// which keeps matching fast on any text.
#[allow(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
fn compile(pattern: &str) -> Regex {
    let pattern = pattern.replace(' ', "[ \u{a0}]*").replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]");
    Regex::new(&format!("(?i){pattern}")).expect("a valid pattern")
}

macro_rules! labels {
    ($($(#[$note:meta])* $name:ident = $($part:expr),+;)+) => {
        $($(#[$note])* pub static $name: Label = LazyLock::new(|| compile(concat!($($part),+)));)+
    };
}

macro_rules! number {
    () => {
        r"(?:(?:number|nummer|numéro|número|numero|num|nr|no|id|n)\b\.?[°º]?|#)"
    };
}

macro_rules! invoice {
    () => {
        r"(?:invoice|[a-z]*rechnung(?:skorrektur)?|facture|factuur|factura|fattura|fatura|faktura(?: vat)?|receipt|quittung)"
    };
}

macro_rules! credit_note {
    () => {
        concat!(
            r"(?:credit (?:note|memo|invoice|nota|factuur)|gutschrift|stornorechnung|avoir|note de crédit|",
            r"nota de (?:crédito|abono)|factura de abono|nota di credito)"
        )
    };
}

macro_rules! legal_form {
    () => {
        concat!(
            r"(?:g?gmbh|mbh|ltd|limited|llc|llp|plc|inc|incorporated|corp|corporation|sarl|s\.?à r\.?l|sasu|eurl|",
            r"bvba|ohg|gbr|ltda|lda|srl|sp\.? z o\.? o|s\.r\.[lo]|s\.p\.a|s\.a\.s|s\.[al](?:\.u)?|[bn]\.v|e\.[kv]|v\.o\.f|",
            r"(?-i:AG|KG|UG|SE|SA|SAS|SL|BV|NV|AB|ApS|A/S|Oy|SpA))\b\.?"
        )
    };
}

labels! {
    TOTAL = r"total|totaal|summe|gesamt|(?:rechnungs|end|brutto|gutschrifts)betrag|factuurbedrag|",
        r"(?:invoice|credit|gross) (?:amount|value)|\b(?:ttc|razem|celkem|summa|brutto)\b|合計|合计";
    /// Beside a total, these say that nothing is left out of it.
    WHOLE = r"\b(?:in[ck]l[a-z]*|ttc|with|after|nach|après|con|mit|grand)\b|brutto";
    NET = r"sub-? tota|sous-? total|zwischensumme|positionssumme|summe (?:der )?positionen|netto|warenwert|",
        r"\b(?:net|ht|h\.t|hors|ex[ck]l[a-z]*|ex|ohne|without|before|brut|untaxed|taxable|grondslag|",
        r"base imponible|imponibile)\b";
    TAX = r"\b(?:tax|taxe?s|taxe|vat|[csi]?gst|hst|pst|qst|ust|mwst|tva|btw|iva|moms|podatek|impuestos?|imposta)\b|steuer";
    /// These hold the word for a tax, and name none.
    NO_TAX = r"tax invoice|faktura vat";
    DUE = r"\b(?:due|payable|to pay|to be paid|please pay|residual|outstanding|a pagar|te betalen|te voldoen|da pagare|",
        r"att betala|zu zahlen|reste|solde)|zahlbetrag|zahlungsbetrag|restbetrag|à (?:payer|régler)|do zapłaty|^balance\b";
    PAID = r"\b(?:deposit|advance|prepa[iy]|paid|payments?\b|retainer|acompte|aanbetaling|betaald|anticipo|acconto|pagado|",
        r"previous|brought forward)|anzahlung|bezahlt|gezahlt|déjà";
    ADJUSTMENT = r"discount|shipping|delivery|freight|postage|handling|rounding|round off|rewards|coupon|voucher|rabatt|",
        r"nachlass|versand|fracht|porto\b|(?:ab|zu)schl[aä]g|remise|\bport\b|livraison|korting|verzend|descuento|envío|",
        r"sconto|spedizione";
    NO_MONEY = r"weight|gewicht|poids|points|\b(?:hours|qty|quantity|capital|savings|saved)\b|skonto";
    /// Beside an amount that is due, these make it an offer.
    IF_EARLY = r"discount|escompte|korting|if paid|within";
    SAYS_PAID = r"paid in full|already (?:been )?paid|has been paid|paid (?:by|with|via|on)\b|vooruitbetaald|reeds betaald|",
        r"bereits (?:be|ge)zahlt|dankend erhalten|acquittée|direct debit|lastschrift|prélèvement|incasso";

    CREDIT_NOTE = r"\b", credit_note!(), r"\b";
    CREDIT_TITLE = r"^(?:[a-z]+(?: d['’]| /)? )??", credit_note!(), r"\b";
    /// In German, an invoice that the customer writes goes by the word for a credit note.
    SELF_BILLED = r"selbst ausgestellt|self-? bill|gutschriftsverfahren|gutschrift \(389\)";
    CREDIT_NUMBER = r"\b", credit_note!(), r"s?(?: \(\d+\))?-? (?:", number!(), r"|\b)";
    NUMBER = r"\b(?:", invoice!(), r"|bill|document|beleg)s?(?: \(\d+\))?-? ", number!(), r"|\b", number!(),
        r" (?:de |da |di |della )?(?:la )?(?:facture|factura|fattura|fatura|faktury)\b";
    TITLE = r"^(?:[a-z]+ )??(?:", invoice!(), "|", credit_note!(), r")\b";
    BARE_NUMBER = r"^(?:(?:number|nr|no|n)\b\.?[°º]?|#|(?:transaction|txn)\b(?: ", number!(), ")?)";
    /// Before a label, these make it another document's, or the customer's.
    OTHER = r"\b(?:original|previous|last|against|for|to|ref|your|customer|client|buyer|zur?|ihre?|kunden?|",
        r"ursprungs?|votre|sur|uw|klant|su|cliente)\b";

    DATE = r"\b(?:(?:invoice|issue|issued|bill|billing|document|receipt|credit note|credit) date|date (?:of )?(?:issued?|invoice)|",
        r"invoiced? on|issued (?:on|at)|(?:rechnungs|beleg|ausstellungs|gutschrifts|factuur)-? datum|",
        r"date (?:de (?:la )?|d['’])?(?:facture|facturation|émission|avoir)|fecha (?:de )?(?:la )?(?:factura|emisión|expedición)|",
        r"data (?:della |da |de )?(?:fattura|fatura|documento|emissione|emissão|wystawienia))\b";
    DATED = r"\b(?:of|dated|date|vom|du|van|del|de|z dnia)\b";
    BARE_DATE = r"^(?:dated?|datum|fecha|data|issued)\b";
    DUE_DATE = r"\b(?:due date|date due|due (?:on|by)|payment due|pay(?:able)? (?:by|until|before)|remit until|",
        r"fällig(?:keit|keitsdatum| am| bis)?|zahlbar bis|zahlungsziel|date limite de (?:paiement|règlement)|",
        r"vervaldatum|(?:fecha de )?vencimiento|scadenza|termin płatności)|échéance|^due\b";
    OTHER_DATE = r"due|deliver|order|period|ship|service|until|valid|liefer|leistung|bestell|fällig|\bbis\b|",
        r"échéance|livraison|commande|verval|vencimiento|scadenza|paid|payment";

    ORDER = r"\b(?:p\.?o\b\.?|purchase order|(?:your|customer) (?:order|p\.?o\b\.?)|ihre bestellung|bestell(?:ung)?s?-?|",
        r"(?:bon de|votre) commande|uw order|su pedido)(?: ", number!(), ")?";
    TAX_ID = r"\b(?:(?:vat|btw|tva|gst|tax)-? (?:reg[a-z]*\.? )?", number!(),
        r"|ust\.?-? id(?:ent)?\.?-?(?: nr\b\.?)?|tva intra[a-z]*\.?|(?:p\.|partita) iva|(?:vat|btw|tva|gstin|abn|uid|nif|cif|nip)\b)";
    ACCOUNT = r"\b(?:bank account|bankrekening|rekening|konto)-?(?: ", number!(), ")?";
    BANK_CODE = r"\b(?:sort code|routing|bsb|ifsc|aba)\b";
    ACCOUNT_NUMBER = r"\b(?:account|acct|a/c)\b\.?(?: ", number!(), ")?";
    CURRENCY = r"^(?:(?:invoice )?currency|(?:rechnungs)?währung|devise|valuta|moneda|waluta) (?::|$)";

    SELLER = r"^(?:(?:bill(?:ed)? |invoice )?from|seller|supplier|vendor|service provider|issued by|verkäufer|lieferant|",
        r"rechnungssteller|vendeur|fournisseur|[ée]metteur|leverancier|proveedor|emisor|fornitore|sprzedawca) (?::|$)|\bsold by\b";
    CUSTOMER = r"^(?:(?:bill(?:ed)?|ship(?:ped)?|sold|invoiced?|deliver(?:ed)?|issued) to(?: address)?\b|",
        r"(?:billing|shipping|delivery|invoice) address|(?:rechnungs|liefer)(?:adresse|anschrift|empfänger)|käufer[a-zä/]*|",
        r"(?:factuur|aflever)adres|adresse de (?:facturation|livraison)|factur(?:é|er) à|facturar a|",
        r"(?:to|an|aan|customer|client|buyer|recipient|guest name|kunde|klant|cliente|destinataire|nabywca) (?::|$))";
    /// The name ends with its legal form, or in French begins with it.
    COMPANY = r"^(?:[^\s:]+[\s]+){1,6}?", legal_form!(), r"(?: & co\.? kg| ltd\b\.?)?|^(?:sarl|sas|eurl) (?-i:\s[A-Z].*)";
    LEGAL_FORM = r"\b", legal_form!();
    BANK = r"ban(?:k|que|co|ca)\b|sparkasse|paypal";
    /// A company prints these about itself.
    IMPRINT = r"\b(?:kvk|hr[ab]|siret|siren|rcs|iban|gstin|abn|nip|cif|tel|telefon|phone|fax|www|registered|",
        r"company (?:no|number)|geschäftsführ[a-z]+|amtsgericht|ust\.?-? id[a-z]*)\b|\b(?:vat|btw|tva)\b[^\t%]{0,16}\d{3}";
    DOMAIN = r"(?:@|www\.|https?://(?:www\.)?)([a-z0-9-]+)\.";
    NO_NAME = invoice!(), "|", credit_note!(), r"|\b(?:page|seite|copy|kopie|original|duplicate|date|datum|name|nummer|number|",
        r"address|description|statement|bill|thank|dear|hello|hi|regards)\b|total";

    US_DOLLARS = r"\b(?:us|u\.s\.|united states) dollars?";
    UNITED_STATES = r"\bunited states\b|(?-i:\bUSA\b|[a-z],?\s(?:A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|",
        r"N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]),?\s\d{5}\b)";
    COUNTRIES = r"\b(?:(?<CAD>canada|canadian|hst|qst|(?-i:[A-Z]\d[A-Z]\s\d[A-Z]\d))|(?<AUD>australian?|abn|pty|bsb)|",
        r"(?<NZD>new zealand|nzbn)|(?<SGD>singapore|uen)|(?<HKD>hong kong)|(?<MXN>m[eé]xico|rfc)|(?<ARS>argentina|cuit)|",
        r"(?<CLP>chile)|(?<COP>colombia)|(?<TWD>taiwan)|(?<INR>india|gstin|[csi]gst)|(?<PKR>pakistan)|(?<JPY>japan)|",
        r"(?<CNY>china)|(?<SEK>sweden|sverige|bankgiro)|(?<NOK>norway|norge|mva)|(?<DKK>denmark|danmark|cvr)|(?<ISK>iceland))\b";
    /// Whoever writes one of these puts the day before the month.
    NOT_ENGLISH = r"rechnung|datum\b|\b(?:facture|factuur|factura|fattura|fatura|faktura|fecha|avoir|gutschrift)";
}
