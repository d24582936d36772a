#!/usr/bin/env python3
"""Measures accuracy on unseen requests before and after promoting lessons from a model's own mistakes.

The corpus has one {"text", "label"} a line. Its first ROWS rows are the test, and teach nothing.
The model gets the categories' names and no examples. Each mistake on the other rows is corrected
by an edit, and the candidate that this leaves is promoted word for word. Needs Linux.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

Row = dict[str, str]
PERSON = "reviewer@example.org"
# Of the CPU budget: the most that finding mistakes may take, and what is kept for reading the lessons once.
TEACHING_SHARE, RESERVED_SHARE = 0.6, 0.08


class Site:
    def __init__(self, binary: str, data: Path, config: str, labels: list[str]) -> None:
        def run(*arguments: str) -> str:
            return subprocess.check_output([binary, *arguments, "--data", data], text=True).strip()

        packages = json.dumps(str(Path(__file__).resolve().parent / "packages"))
        # Nothing is approved, so nothing is sent to the endpoint.
        endpoint = 'connectors.webhook.endpoints.nowhere.url = "http://127.0.0.1:9/"'
        (data / "countersign.toml").write_text(f"packages = [{packages}]\n{endpoint}\n{config}")
        run("user", "add", PERSON, "--group", "staff", "--group", "approvers")
        self.token = run("token", "create", PERSON, "--scope", "approve")
        log = data / "log"
        with log.open("w") as output:
            serve = [binary, "serve", "--data", str(data), "--listen", "127.0.0.1:0"]
            self.server = subprocess.Popen(serve, stdout=output, stderr=output)
        try:
            while not (serving := re.search(r"serving (http://[\d.:]+)\s", log.read_text())):
                if self.server.poll() is not None:
                    sys.exit(f"The server stopped:\n{log.read_text()}")
                time.sleep(0.1)
            self.origin = serving[1]
            categories = [{"id": label, "description": "", "examples": []} for label in labels]
            (data / "settings.json").write_text(json.dumps({"categories": categories}))
            run("settings", "set", "sorting", str(data / "settings.json"))
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.server.terminate()
        self.server.wait()

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.server.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def api(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"authorization": f"Bearer {self.token}", "content-type": "application/json"}
        with urllib.request.urlopen(urllib.request.Request(f"{self.origin}/api/v1{path}", data, headers)) as reply:
            return json.load(reply)

    def classify(self, row: Row) -> Any:
        """Gives the proposal, or None if the step went to a person."""
        opened = self.api("/cases", {"character": "sorting", "input": {"text": row["text"]}})
        pause = 0.02
        while (case := self.api(f"/cases/{opened['id']}"))["state"] == "running":
            time.sleep(pause := min(pause * 2, 0.4))
        if not case["actions"]:
            return None
        self.last_proposal: str = case["actions"][0]["id"]
        return case["actions"][0]

    def outcome(self, row: Row) -> str:
        proposal = self.classify(row)
        if proposal is None:
            return "abstained"
        return "right" if proposal["payload"]["body"]["category"] == row["label"] else "wrong"


def stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[a-z]{4,}", text.lower())}


def likely_mistakes_first(rows: list[Row], labels: list[str]) -> list[Row]:
    """Takes the labels in turn, and of each first the rows that share more words with another label's name."""

    def ease(row: Row) -> int:
        shared = {label: len(stems(row["text"]) & stems(label)) for label in labels}
        return shared.pop(row["label"]) - max(shared.values())

    ranked = [enumerate(sorted((row for row in rows if row["label"] == label), key=ease)) for label in labels]
    return [row for _, row in sorted((pair for pairs in ranked for pair in pairs), key=lambda pair: pair[0])]


def measure(site: Site, test: list[Row], teaching: list[Row], wanted: int, budget: float) -> None:
    corrections = tried = 0
    for row in teaching:
        if corrections == wanted or site.cpu_seconds() > budget * TEACHING_SHARE:
            break
        tried += 1
        proposal = site.classify(row)
        if proposal and proposal["payload"]["body"]["category"] != row["label"]:
            payload = {**proposal["payload"], "body": {"category": row["label"]}}
            site.api(f"/approvals/{proposal['id']}/edit", {"digest": proposal["digest"], "payload": payload})
            corrections += 1
    print(f"corrections  {corrections} of the {wanted} wanted, from {tried} rows", flush=True)

    # A longer prompt makes each row dearer, so the second pass gets the larger part.
    until = site.cpu_seconds() + (budget * (1 - RESERVED_SHARE) - site.cpu_seconds()) * 0.45
    before = [site.outcome(row) for row in test if site.cpu_seconds() < until]
    candidates = site.api("/lessons?state=candidate&limit=500")["items"]
    for candidate in reversed(candidates):
        site.api(f"/lessons/{candidate['id']}/promote", {"text": candidate["text"], "despite_screening": True})
    print(f"promoted     {len(candidates)}, such as: {candidates[0]['text'] if candidates else '-'}", flush=True)
    after = [site.outcome(row) for row in test[: len(before)] if site.cpu_seconds() < budget * 0.98]

    shaped = site.api(f"/approvals/{site.last_proposal}")["lessons"]
    print(f"in prompt    {len(shaped)}")
    pairs = list(zip(before, after, strict=False))
    for name, outcomes in (("before", before[: len(pairs)]), ("after", after)):
        counts = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in ("right", "wrong", "abstained"))
        print(f"{name:<12} {counts}, of {len(pairs)} ({outcomes.count('right') / max(len(pairs), 1):.0%})")
    gained = sum(old != "right" and new == "right" for old, new in pairs)
    lost = sum(old == "right" and new != "right" for old, new in pairs)
    tail = sum(math.comb(gained + lost, count) for count in range(min(gained, lost) + 1)) / 2 ** (gained + lost)
    print(f"changed      {gained} gained, {lost} lost (two-sided sign test, p = {min(1, 2 * tail):.2f})")
    cut = f", which allowed {len(pairs)} of the {len(test)} rows" if len(pairs) < len(test) else ""
    print(f"CPU          {site.cpu_seconds():.0f} s of {budget:.0f}{cut}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("rows", type=int, help="how many unseen rows to test on")
    parser.add_argument("--corrections", type=int, default=30)
    parser.add_argument("--cpu-seconds", type=float, default=480, help="the server's budget; fewer rows are tested to keep to it")
    parser.add_argument("--config", type=Path, help="more of countersign.toml, for another model than the embedded one")
    options = parser.parse_args()
    lines = options.corpus.read_text(encoding="utf-8-sig").splitlines()
    rows: list[Row] = [json.loads(line) for line in lines if line.strip()]
    if not 0 < options.rows < len(rows):
        parser.error(f"rows must be from 1 to {len(rows) - 1}")
    labels = sorted({row["label"] for row in rows})
    test = rows[: options.rows]
    tested = {row["text"] for row in test}
    teaching = likely_mistakes_first([row for row in rows if row["text"] not in tested], labels)
    with tempfile.TemporaryDirectory() as data:
        site = Site(options.binary, Path(data), options.config.read_text() if options.config else "", labels)
        try:
            measure(site, test, teaching, options.corrections, options.cpu_seconds)
        finally:
            site.stop()


if __name__ == "__main__":
    main()
