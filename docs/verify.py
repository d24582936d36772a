"""Verifies a Countersign export or case file, by the rules in ledger-formats.md.

Usage: python3 verify.py FILE TRUSTED_KEY [KEPT_CHECKPOINT_FILE]
Needs the package `cryptography`. Exits with 1 unless the file is whole.
"""

import hashlib
import json
import sys
from base64 import b64decode, b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

BOM = b"\xef\xbb\xbf"


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"error: {fault}")


def sha256(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


def base64(data: bytes) -> str:
    return b64encode(data).decode()


class Keys:
    """The first key, and those that it has handed over to."""

    def __init__(self, first: str) -> None:
        self.all = [first]
        self.name = first.split("+")[0]

    def open(self, note: str) -> list[str]:
        """The lines of a note that the latest key signed."""
        name, key_id, encoded = self.all[-1].split("+", 2)
        key = b64decode(encoded)
        require(key[:1] == b"\1" and sha256(name.encode(), b"\n", key)[:4].hex() == key_id, "a key is malformed")
        text, signatures = note.rsplit("\n\n", 1)
        for line in signatures.split("\n"):
            if line.startswith(f"\u2014 {name} ") and (signature := b64decode(line.split(" ")[2]))[:4].hex() == key_id:
                Ed25519PublicKey.from_public_bytes(key[1:]).verify(signature[4:], f"{text}\n".encode())
                return text.split("\n")
        raise InvalidSignature

    def hand_over(self, note: str) -> list[str]:
        """Returns the name, size and root at which it happened."""
        heading, *state, key = self.open(note)
        require(heading == "countersign handover" and key.startswith(f"{self.name}+"), "a handover is malformed")
        self.all.append(key)
        return state


class Tree:
    def __init__(self) -> None:
        self.size = 0
        self.edge: list[bytes] = []

    def add(self, node: bytes) -> None:
        self.size += 1
        width = 1
        while not self.size & width:
            node, width = sha256(b"\1", self.edge.pop(), node), width * 2
        self.edge.append(node)

    def state(self, name: str) -> list[str]:
        root = self.edge[-1] if self.edge else sha256()
        for left in reversed(self.edge[:-1]):
            root = sha256(b"\1", left, root)
        return [name, str(self.size), base64(root)]


def climb(index: int, size: int, leaf: bytes, proof: list[bytes]) -> bytes:
    """The root that an inclusion proof leads to."""
    if size == 1:
        return b"" if proof else leaf
    left = 1 << (size - 1).bit_length() - 1
    if index < left:
        return sha256(b"\1", climb(index, left, leaf, proof[:-1]), proof[-1])
    return sha256(b"\1", proof[-1], climb(index - left, size - left, leaf, proof[:-1]))


def gaps_in(number: int, entry: dict[str, Any]) -> list[str]:
    return [f"Entry {number} records a gap: history was lost in a restore."] if entry["kind"] == "ledger.gap" else []


def verify_export(file: Iterable[bytes], kept: list[str] | None) -> tuple[Keys, list[str]]:
    lines = filter(None, (line.strip() for line in file))
    first = next(lines)
    header = json.loads(first)
    require(header["format"] == "countersign-ledger/1", "the format is unknown")
    keys, tree, signed, gaps = Keys(header["key"]), Tree(), 0, list[str]()
    transcript = hashlib.sha256(first + b"\n")
    for line in lines:
        item = json.loads(line)
        if "end" in item:
            require(signed == tree.size, f"entry {signed + 1} is covered by no checkpoint")
            whole = ["countersign export", *tree.state(keys.name), base64(transcript.digest())]
            require(keys.open(item["end"]) == whole and not any(lines), "the lines are not as they were signed")
            require(kept is None, "the ledger does not continue from the kept checkpoint")
            return keys, [f"The export is whole: {tree.size} entries.", *gaps]
        transcript.update(line + b"\n")
        if "checkpoint" in item:
            holds = keys.open(item["checkpoint"]) == tree.state(keys.name) and tree.size > signed
            require(holds, f"entry {signed + 1} or a later one differs from its checkpoint")
            signed = tree.size
        elif "handover" in item:
            holds = keys.hand_over(item["handover"]) == tree.state(keys.name) and tree.size == signed
            require(holds, "a handover is out of its place")
        else:
            leaf = sha256(b"\0", line.split(b'"entry":', 1)[1][:-1])
            require(item["number"] == tree.size + 1, f"entry {tree.size + 1} is missing or out of order")
            require(item["leaf"] == leaf.hex(), f"entry {tree.size + 1} was changed")
            tree.add(leaf)
            gaps += gaps_in(tree.size, item["entry"])
            if kept and kept[1] == str(tree.size) and kept == tree.state(keys.name):
                kept = None
    sys.exit(f"error: the export is cut after entry {tree.size}")


def verify_case_file(file: bytes) -> tuple[Keys, list[str]]:
    *page, opening, data, end, closing = file.replace(b"\r", b"").strip().split(b"\n")
    holds = (opening, closing) == (b'<script type="application/jsonl">', b"</script>") and b"<" not in data + end
    require(holds, "the file does not end with its evidence and signature")
    evidence = json.loads(data)
    require(evidence["format"] == "countersign-case-file/1", "the format is unknown")
    keys = Keys(evidence["key"])
    for note in evidence["handovers"]:
        keys.hand_over(note)
    name, size, root = keys.open(evidence["checkpoint"])

    before, gaps, named, missing = 0, [], set(), list[int]()
    contents = evidence["contents"]
    for proven in evidence["entries"]:
        number, entry = proven["number"], json.loads(proven["entry"])
        require(before < number <= int(size), f"entry {number} is out of order")
        leaf, proof = sha256(b"\0", proven["entry"].encode()), [bytes.fromhex(node) for node in proven["proof"]]
        require(base64(climb(number - 1, int(size), leaf, proof)) == root, f"entry {number} was changed")
        require(entry["subject"] == evidence["case"] or entry["kind"] == "ledger.gap", f"entry {number} is foreign")
        before = number
        gaps += gaps_in(number, entry)
        named.update(entry["content"])
        if entry["kind"] == "case.erased":
            missing.clear()
        missing += [number for digest in entry["content"] if contents is not None and digest not in contents]
    require(not missing, f"content of the entries {missing} is missing, and was not erased")
    for digest, content in (contents or {}).items():
        salt = bytes.fromhex(content["salt"])
        holds = digest in named and len(salt) == 16 and sha256(salt, content["text"].encode()).hex() == digest
        require(holds, f"content {digest} was changed or added")

    digest = base64(sha256(b"\n".join([*page, opening, data, b""])))
    whole = ["countersign case file", keys.name, size, root, digest]
    require(name == keys.name and keys.open(json.loads(end)["end"]) == whole, "the page is not as it was signed")
    return keys, [f"The file of case {evidence['case']} is whole: {len(evidence['entries'])} entries.", *gaps]


def main(path: str, trusted: str, kept_path: str | None = None) -> None:
    kept = Path(kept_path).read_text("utf-8-sig").split()[:3] if kept_path else None
    with open(path, "rb") as file:
        if file.peek(3).startswith(BOM):
            file.read(3)
        if file.peek(1).lstrip().startswith(b"<"):
            require(kept is None, "a kept checkpoint can be compared only with an export")
            keys, findings = verify_case_file(file.read())
        else:
            keys, findings = verify_export(file, kept)
    require(trusted.strip() in keys.all, "the trusted key is not among the file's keys")
    print(*findings, f"Signed by {keys.all[-1]}", sep="\n")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except InvalidSignature:
        sys.exit("error: a note is not signed by the key in force")
    except (OSError, ValueError, LookupError, TypeError, AttributeError, StopIteration) as error:
        sys.exit(f"error: the file cannot be read: {error!r}")
