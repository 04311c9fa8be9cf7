"""An agent gains nothing through `peon` that its own mode would ask the user about."""

import pytest

from peon_tui.domain import commands as cmd
from peon_tui.domain.requests import Answer
from peon_tui.domain.rules.agent_limits import limited
from peon_tui.domain.rules.decision import Rejected
from tests.domain.scenario import HERE, given, send, thread_created, update


def thread_in(mode):
    return given(thread_created, update(mode=mode)).thread


def answer(verdict):
    return cmd.AnswerRequest(**HERE, request_id="r", answer=Answer(verdict=verdict))


@pytest.mark.parametrize(
    ("own", "wanted", "place", "given_mode"),
    [
        ("plan", "ask", {}, "plan"),
        ("edits", "full", {}, "edits"),
        ("edits", "plan", {}, "plan"),
        ("auto", "full", {"wants_worktree": True}, "auto"),
        ("edits", "edits", {"project": "/q", "cwd": "/q"}, "ask"),
        ("full", "full", {"project": "/q", "cwd": "/q"}, "full"),
        (None, "full", {}, "ask"),
    ],
)
def test_a_new_thread_gets_no_wider_mode_than_its_starter(own, wanted, place, given_mode):
    command = thread_created.but(setup=thread_created.setup.but(mode=wanted, **place))
    assert limited(own and thread_in(own), None, command).setup.mode == given_mode


@pytest.mark.parametrize(
    ("target", "command"),
    [
        ("ask", answer("allow")),
        ("ask", answer("always")),
        ("edits", update(mode="full")),
        ("full", send("Do it for me")),
        ("full", answer("deny")),
        ("full", cmd.ResumeQueue(**HERE)),
    ],
)
def test_only_an_agent_in_full_mode_may(target, command):
    assert limited(thread_in("full"), thread_in(target), command) == command
    with pytest.raises(Rejected, match="full mode"):
        limited(thread_in("edits"), thread_in(target), command)


@pytest.mark.parametrize("command", [answer("deny"), send("Next"), update(mode="ask")])
def test_an_agent_may_direct_a_thread_that_is_no_wider_than_its_own(command):
    assert limited(thread_in("edits"), thread_in("edits"), command) == command
