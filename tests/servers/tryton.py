"""Fills or serves the test database. Run it through tryton.sh."""

import datetime
import logging
import sys
from decimal import Decimal

KEY = "s3cret-only-for-tests"


def fill():
    from proteus import Model, config

    config.set_trytond("sqlite:///erp")
    from trytond.modules.account.tests.tools import create_chart, create_fiscalyear
    from trytond.modules.account_invoice.tests.tools import (
        set_fiscalyear_invoice_sequences,
    )
    from trytond.modules.company.tests.tools import create_company, get_company

    def new(model, **values):
        record = Model.get(model)(**values)
        record.save()
        return record

    create_company(party=new("party.party", name="Riverside Council"), currency="EUR")
    create_chart()
    year = create_fiscalyear(today=(datetime.date(2026, 1, 1), datetime.date(2026, 12, 31)))
    set_fiscalyear_invoice_sequences(year).click("create_period")

    supplier = new("party.party", name="Zoë's 100% Paper")
    supplier.identifiers.new(type="eu_vat", code="BE0897290877")
    supplier.save()
    account = Model.get("bank.account")(bank=new("bank", party=new("party.party", name="A Bank")))
    account.owners.append(supplier)
    account.numbers.new(type="iban", number="DE89 3704 0044 0532 0130 00")
    account.save()
    for number in range(1000, 1025):
        new("party.party", name=f"Depot {number}")

    order = Model.get("purchase.purchase")(party=supplier)
    order.lines.new(description="Paper", quantity=4, unit_price=Decimal("25.00"))
    order.click("quote")

    # An accountant, and not the administrator, so that access rules apply.
    user = Model.get("res.user")(name="Countersign", login="countersign")
    user.groups.extend(Model.get("res.group").find([("name", "in", ["Accounting", "Purchase"])]))
    user.companies.append(get_company())
    user.company = get_company()
    user.save()
    new("res.user.application", user=user, application="rest", key=KEY)


def serve():
    from trytond.application import app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    print(f"http://127.0.0.1:{server.port}/erp {KEY}", flush=True)
    server.serve_forever()


{"fill": fill, "serve": serve}[sys.argv[1]]()
