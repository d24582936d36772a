"""Sends a folder of invoices and CVs through `payables` and `recruiter`, and counts what is right.

Usage: measure_characters.py COUNTERSIGN CORPUS [--data DIR] [--name FILE=NAME]...

CORPUS holds `invoices/*.pdf` with `invoices/expected.jsonl`, and `cvs/*.pdf` or `*.docx`. The server uses the
embedded model. To use a pass, run `countersign eval` with the same `--data` first. Exits with 1 if a target is missed.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

FIELDS = {
    "number": "number",
    "date": "date",
    "seller": "supplier",
    "currency": "currency",
    "net": "net",
    "total": "total",
    "due": "payable",
}
LEGAL_FORM = re.compile(r"\b(inc|gmbh|ag|sarl|ltd|llc|b\.v)\b", re.IGNORECASE)
GIVEAWAY = re.compile(
    r"\b(he|she|him|his|her|mr|mrs|male|female|herr|frau)\b|\w@\w+\.\w|\b\d\d (years old|jahre alt)|\d\d\s?[歳岁]|[男女]性",
    re.IGNORECASE,
)


class Site:
    def __init__(self, binary: str, data: Path, origin: str) -> None:
        self.origin, self.tokens = origin, {}
        for name, role in [("clerk", "staff"), ("ana", "approvers"), ("ben", "approvers")]:
            email, groups = f"{name}@example.org", [f"--group={slug}-{role}" for slug in ("payables", "recruiter")]
            subprocess.run([binary, "user", "add", email, *groups, "--data", data], check=True, capture_output=True)
            command = [binary, "token", "create", email, "--scope=approve", f"--data={data}"]
            self.tokens[name] = subprocess.check_output(command, text=True).strip()

    def send(self, method: str, path: str, body: bytes | None, kind: str, by: str) -> Any:
        headers = {"Authorization": f"Bearer {self.tokens[by]}", "Content-Type": kind}
        with urlopen(Request(f"{self.origin}/api/v1{path}", body, headers, method=method)) as reply:
            return json.load(reply)

    def call(self, method: str, path: str, body: Any = None, by: str = "clerk") -> Any:
        return self.send(method, path, body and json.dumps(body).encode(), "application/json", by)

    def open(self, character: str, values: dict[str, str], file: Path) -> Any:
        edge = uuid.uuid4().hex
        parts = [
            ('name="character"', character.encode()),
            ('name="input"', json.dumps(values).encode()),
            (f'name="file"; filename="{file.name}"', file.read_bytes()),
        ]
        body = b"".join(f"--{edge}\r\nContent-Disposition: form-data; {h}\r\n\r\n".encode() + v + b"\r\n" for h, v in parts)
        kind = f"multipart/form-data; boundary={edge}"
        return self.settled(self.send("POST", "/cases", body + f"--{edge}--\r\n".encode(), kind, "clerk")["id"])

    def settled(self, case_id: str) -> Any:
        while (case := self.call("GET", f"/cases/{case_id}"))["state"] == "running":
            time.sleep(0.2)
        return case

    def approve(self, case_id: str) -> None:
        [action] = self.settled(case_id)["actions"]
        decision = {"decision": "approve", "digest": action["digest"]}
        self.call("POST", f"/approvals/{action['id']}/decision", decision, "ana")
        self.settled(case_id)


def outputs(case: Any) -> dict[str, Any]:
    return {step["id"]: step["output"] for step in case["steps"] if step["output"] is not None}


def waits_at(case: Any) -> list[str]:
    return [step["id"] for step in case["steps"] if step["status"] == "running"]


def same(field: str, got: str, expected: Any) -> bool:
    if field in ("net", "total", "due"):
        return Decimal(got) == Decimal(str(expected))
    if field == "seller":
        # A legal form does not count, nor does a remark after a dash.
        names = [re.sub(r"\W", "", LEGAL_FORM.sub("", name.split(" - ")[0])).lower() for name in (got, expected)]
        return names[0] == names[1]
    return bool(got == expected)


def invoices(site: Site, folder: Path) -> bool:
    labels = {row["file"]: row for row in map(json.loads, (folder / "expected.jsonl").read_text().splitlines())}
    counts: dict[str, Counter[str]] = {"embedded": Counter(), "other": Counter(), "unlabelled": Counter()}
    for file in sorted(folder.glob("*.pdf")):
        case = site.open("payables", {}, file)
        steps, expected = outputs(case), labels.get(file.name, {})
        group = "unlabelled" if not expected else "embedded" if "invoice" in steps.get("read", {}) else "other"
        values = steps.get("check", steps.get("find", {})).get("invoice", {})
        proposed, remarks = case["state"] == "waiting", []
        for field, ours in FIELDS.items():
            if expected.get(field) is not None:
                got = values.get(ours, "")
                verdict = "left" if not got else "right" if same(field, got, expected[field]) else "wrong"
                counts[group][verdict] += 1
                counts[group]["unflagged wrong totals"] += proposed and (field, verdict) == ("total", "wrong")
                remarks += [f"{field} {verdict} {got}".strip()] * (verdict != "right")
        counts[group].update(invoices=1, unaided=proposed and not remarks, lines=bool(steps.get("check", {}).get("lines")))
        counts[group]["with the model"] += "extract" in steps
        print(f"{file.name}: {'proposed' if proposed else f'to a person at {waits_at(case)}'}", *remarks, sep="; ")
    for group, count in counts.items():
        print(group, dict(count))
    embedded, other = counts["embedded"], counts["other"]
    return (
        embedded["unaided"] == embedded["invoices"]
        and other["unaided"] * 2 >= other["invoices"]
        and not embedded["unflagged wrong totals"] + other["unflagged wrong totals"]
    )


def cvs(site: Site, folder: Path, names: dict[str, str]) -> bool:
    """Each CV comes with no name or address, and for a vacancy of its own, since samples share addresses."""
    count: Counter[str] = Counter()
    for number, file in enumerate(sorted([*folder.glob("*.pdf"), *folder.glob("*.docx")])):
        vacancy = {"title": "Designer", "criteria": [{"id": "team", "title": "Has led a team", "weight": 1}]}
        site.approve(site.call("PATCH", f"/characters/recruiter/records/vacancy/v{number}", {"values": vacancy})["case_id"])
        case = site.open("recruiter", {"vacancy": f"v{number}"}, file)
        head, asked = outputs(case).get("head", {}), list[str]()
        while (step := waits_at(case)) in (["who"], ["hidden"]):
            who = {"name": names.get(file.name) or head.get("name") or "Not Given", "email": "candidate@example.org"}
            values = who if step == ["who"] else {"note": "Seen."}
            site.call("POST", f"/tasks/{case['tasks'][0]['id']}/complete", {"values": values})
            case, asked = site.settled(case["id"]), asked + step
        steps = outputs(case)
        text, name = steps.get("redact", {}).get("text", ""), steps.get("applicant", {}).get("name", "")
        left = [found.group() for found in GIVEAWAY.finditer(text)]
        left += [part for part in name.split() if len(part) > 2 and name != "Not Given" and part.lower() in text.lower()]
        left += [name[1:]] * (len(name) > 2 and name[1:] in text)
        [record] = site.call("GET", f"/characters/recruiter/records/candidate?field=vacancy&equals=v{number}")["items"]
        queued = "scoring.0.screen" in waits_at(case) or record["values"]["score"] != ""
        count.update(cvs=1, read=bool(text), blinded=bool(text) and not left, queued=queued, identified="who" not in asked)
        count["scored"] += record["values"]["score"] != ""
        print(f"{file.name}: {name}; asked {asked}; waits at {waits_at(case)}; left in {left}")
    print("cvs", dict(count))
    return count["cvs"] == count["blinded"] == count["queued"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--data", type=Path, help="a data folder without cases or people")
    parser.add_argument("--name", action="append", default=[], help="what a person types if a CV's name is not found")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, log = args.data or Path(scratch), Path(scratch) / "log"
        if not (data / "countersign.toml").exists():
            (data / "countersign.toml").write_text('characters = ["payables", "recruiter"]\n')
        with log.open("w") as output:
            command = [args.binary, "serve", "--data", data, "--listen", "127.0.0.1:0"]
            server = subprocess.Popen(command, stdout=output, stderr=output)
        try:
            while not (serving := re.search(r"serving (http://[\d.:]+)", log.read_text())):
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.2)
            site = Site(args.binary, data, serving.group(1))
            met = [invoices(site, args.corpus / "invoices"), cvs(site, args.corpus / "cvs", dict(n.split("=") for n in args.name))]
        finally:
            server.terminate()
            server.wait()
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
