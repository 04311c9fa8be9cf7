"""A stored model cannot change unless the store's format does."""

from typing import Literal

import pytest
from pydantic import create_model

from peon_tui import __version__
from tests.store import format_record
from tests.store.format_record import facts, is_released, recorded


def test_the_stored_models_are_those_of_the_format():
    now, (_, then) = facts(), recorded()
    changes = [f"+ {line}" for line in now - then] + [f"- {line}" for line in then - now]

    assert not changes, "\n".join(
        ["The stored models have changed. Run `make store-format`.", *sorted(changes)]
    )


def test_a_release_freezes_its_format():
    assert is_released() or ".dev" in __version__ or recorded()[0] == __version__, (
        "This release has a new store format. Run `python -m tests.store.make_fixture`."
    )


def test_a_released_format_is_not_recorded_again(tmp_path, monkeypatch):
    monkeypatch.setattr(format_record, "FORMATS", tmp_path)
    format_record.record_file().with_suffix(".db.gz").touch()

    with pytest.raises(SystemExit, match="has been released"):
        format_record.main()

    assert not format_record.record_file().exists()


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": (Literal["a", "b"], "a"), "added": (int, 0)},
        {"kind": (Literal["a", "b", "c"], "a")},
        {"kind": (Literal["a", "b"], "b")},
        {"kind": (Literal["a", "b"] | None, "a")},
        {"kind": (Literal["a", "b"], ...)},
    ],
    ids=["field", "value", "default", "type", "required"],
)
def test_any_change_to_a_model_shows(fields):
    before = create_model("Stored", kind=(Literal["a", "b"], "a"))

    assert facts(list[create_model("Stored", **fields)]) != facts(list[before])
