"""Records the fields of every stored model, as the store's present format: `make store-format`.

The record has one fact a line, so that two changes to it merge.
"""

import json
import sys

from pydantic import TypeAdapter

from peon_tui import __version__
from peon_tui.domain.events import Event
from peon_tui.domain.messages import Entry
from peon_tui.domain.state import Thread
from peon_tui.store import schema
from tests.store.make_fixture import FORMATS

STORED = Event | Thread | Entry
_HEADING = "# This format was begun after release "


def facts(stored=STORED):
    """A line for each type that a field can hold, and one for its default."""
    lines = set()
    for model, described in TypeAdapter(stored).json_schema()["$defs"].items():
        if "properties" not in described:
            lines |= {f"{model}: {kind}" for kind in _kinds(described)}
        for name, field in described.get("properties", {}).items():
            lines |= {f"{model}.{name}: {kind}" for kind in _kinds(field)}
            if name in described.get("required", ()):
                lines.add(f"{model}.{name} is required")
            # Entries are stored without their defaults. A model's own fields have lines already.
            elif "const" not in field and not isinstance(field.get("default", {}), dict):
                lines.add(f"{model}.{name} = {json.dumps(field['default'])}")
    return lines


def _kinds(field):
    if "$ref" in field:
        return [field["$ref"].rpartition("/")[2]]
    if choices := field.get("anyOf") or field.get("oneOf"):
        return [kind for choice in choices for kind in _kinds(choice)]
    if "const" in field or "enum" in field:
        return map(json.dumps, field.get("enum") or [field["const"]])
    if items := field.get("prefixItems"):
        return [f"item {n} {kind}" for n, item in enumerate(items) for kind in _kinds(item)]
    for key, container in ("items", "list"), ("additionalProperties", "map"):
        if isinstance(field.get(key), dict) and field[key]:
            return [f"{container} of {kind}" for kind in _kinds(field[key])]
    return [field.get("type", "any")]


def record_file():
    return FORMATS / f"{len(schema.MIGRATIONS)}.txt"


def is_released():
    return record_file().with_suffix(".db.gz").exists()


def recorded():
    """The release that came before this format, and the format's facts."""
    heading, *lines = record_file().read_text().splitlines()
    return heading.removeprefix(_HEADING), set(lines)


def main():
    if is_released():
        sys.exit(
            f"Format {len(schema.MIGRATIONS)} has been released, so it cannot change. "
            "Begin the next: append a step to MIGRATIONS in peon_tui/store/schema.py."
        )
    heading = _HEADING + (recorded()[0] if record_file().exists() else __version__)
    record_file().write_text("\n".join([heading, *sorted(facts()), ""]))


if __name__ == "__main__":
    main()
