"""Makes most of schemathesis's requests name things that exist, so that they get past the 404."""

import json
import zlib
from pathlib import Path
from typing import Any

import schemathesis

KNOWN: dict[str, list[str]] = json.loads(Path("known.json").read_text())


@schemathesis.hook
def before_call(
    context: schemathesis.HookContext, case: schemathesis.Case[Any], kwargs: dict[str, Any]
) -> None:
    parts = (case.path_parameters, case.query, case.body)
    # The same request always gets the same values, so that a failure can be replayed.
    dice = zlib.crc32(ascii(parts).encode())
    collection = case.path.partition("/{id}")[0].rpartition("/")[2]
    for fields in parts:
        if not isinstance(fields, dict):
            continue
        for name, value in fields.items():
            known = KNOWN.get(collection if name == "id" else name)
            if known and isinstance(value, str) and zlib.crc32(ascii(name).encode(), dice) % 5:
                fields[name] = known[dice % len(known)]
