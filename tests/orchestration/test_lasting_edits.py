import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.requests import Approval
from peon_tui.git.checkpoints import snapshots
from tests.driving import start_thread
from tests.landing import until

LAST = Approval(id="last", call=pe.ToolCall(call_id="last", name="Run"))


def edit(path):
    call = pe.ToolCall(call_id=path, name="Edit", kind="edit", paths=(path,))
    return Approval(call=call, routine_edit=True)


def run(line):
    call = pe.ToolCall(call_id=line, name="Run", kind="execute", text=line)
    return Approval(call=call, routine_edit=True, parts=(tuple(line.split()),))


@pytest.fixture
def asked(core, adapter, project, monkeypatch):
    """Makes requests in a project with ignored files, and returns those that wait for the user."""
    monkeypatch.setattr(snapshots, "MAX_FILE_BYTES", 1000)
    (project / "data").mkdir()
    (project / ".gitignore").write_text("*.local\ndata/\n")
    for name in ("keys.local", "data/a.txt", "a.txt"):
        (project / name).write_text("mine")
    (project / "large.csv").write_text("x" * 1001)
    (project / "link").symlink_to("keys.local")

    async def asked(*requests, mode="edits"):
        id = await start_thread(core, project, mode=mode)
        for step in requests:
            if callable(step):
                step()
                continue
            last = LAST.but(id=f"last-{step.id}", by_rule=True)
            adapter.feed(id, *(pe.AwaitingApproval(request=each) for each in (step, last)))
            thread = await until(core, id, lambda thread, last=last: last in thread.requests)
        return [request for request in thread.requests if request.call != LAST.call]

    return asked


async def test_edits_mode_asks_before_it_changes_what_undo_cannot_bring_back(asked):
    lasting = [edit(path) for path in ("keys.local", "data/a.txt", "large.csv", "link")]
    lasting += map(run, ["cp a.txt keys.local", "cp a.txt data", "mv keys.local b.txt"])
    harmless = [edit(path) for path in ("a.txt", "new.local", "data/new.txt")]
    harmless += map(run, ["cp keys.local b.txt", "cp large.csv data", "touch keys.local"])

    waiting = await asked(*lasting, *harmless)

    assert [request.id for request in waiting] == [request.id for request in lasting]
    assert waiting[0].reason.startswith("Undo cannot bring back keys.local")
    assert waiting[0].scope == "Edit keys.local"


async def test_an_ignored_file_that_the_turn_made_is_edited_unasked(asked, project):
    assert await asked(edit("data/b"), (project / "data/b").touch, edit("data/b")) == []


async def test_full_mode_still_asks_nothing(asked):
    assert await asked(edit("keys.local"), mode="full") == []
