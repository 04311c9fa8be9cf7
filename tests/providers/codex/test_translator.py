import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.turns import Context, Usage
from peon_tui.providers.codex.translator import CodexTranslator
from tests.providers.claude.heard import Heard
from tests.providers.codex.peer import recording, said


def translated(frames, is_new=True):
    translator = CodexTranslator("session", "/project", is_new=is_new)
    return Heard(
        e for frame in frames for e in translator.translate(frame["method"], frame["params"])
    )


def finished(kind, **fields):
    return translated([said("item/completed", item={"type": kind, "id": "1", **fields})])


def tokens(total, cached=0):
    last = {"totalTokens": 110, "inputTokens": 100, "cachedInputTokens": cached, "outputTokens": 10}
    report = {"total": {"totalTokens": total}, "last": last, "modelContextWindow": 1000}
    return said("thread/tokenUsage/updated", tokenUsage=report)


def test_a_turn_of_work():
    heard = translated(recording("work"))
    assert [(call.name, call.text) for call in heard.of(pe.ToolCall)] == [
        ("Read", "notes.txt"),
        ("Run", "sleep 0.4; echo live; sleep 0.2; exit 3"),
        ("Edit", "notes.txt"),
        ("Write", "new.txt"),
    ]
    read, run, *_ = heard.of(pe.ToolResult)
    assert (read.text, read.failed) == ("one\ntwo\nthree\n", False)
    assert (run.text, run.failed, run.exit_code) == ("live\n", True, 3)
    assert [call.diffs[0].patch for call in heard.of(pe.ToolCall)[2:]] == [
        "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n",
        "@@ -0,0 +1,1 @@\n+fresh\n",
    ]
    assert "".join(delta.text for delta in heard.of(pe.ThinkingDelta)) == "Let me look."
    assert (heard.text(), heard.usage) == ("All done.", Usage(input=600, output=120))


def test_a_plan_is_reply_text():
    assert translated(recording("plan")).text() == "Write the file.\n" * 2 + "Done."


@pytest.mark.parametrize("name", ["multi_agent", "multi_agent_v2"])
def test_a_subagents_tokens_count_but_its_context_does_not(name):
    heard = translated(recording(name))
    assert heard.text(heard.of(pe.ToolCall)[0].call_id) == "Helped."
    assert heard.usage.tokens == 4 * 120
    assert len([report for report in heard.of(pe.UsageReported) if report.context]) == 2


def test_a_message_that_a_retry_cut_short_is_not_run_together_with_the_next():
    deltas = [said("item/agentMessage/delta", itemId=key, delta="Hi") for key in "aab"]
    hi = pe.TextDelta(text="Hi")
    assert translated(deltas) == [hi, hi, pe.MessageBreak(), hi]


def test_a_message_that_never_streamed_is_given_whole():
    assert finished("agentMessage", text="Whole") == [pe.TextDelta(text="Whole"), pe.MessageBreak()]


def test_a_web_search_is_revised_once_its_query_is_known():
    item = {"type": "webSearch", "id": "1", "query": "", "action": {"type": "other"}}
    done = item | {"query": "peon", "action": {"type": "search", "query": "peon"}}
    heard = translated([said("item/started", item=item), said("item/completed", item=done)])
    assert [(call.kind, call.text) for call in heard.of(pe.ToolCall)] == [
        ("fetch", ""),
        ("fetch", "peon"),
    ]


def test_a_patch_that_moves_and_deletes_names_every_path():
    hunk = "@@ -1 +1 @@\n-a\n+b\n"
    move = {"type": "update", "move_path": "/elsewhere/b"}
    changes = [
        {"path": "/project/a", "kind": move, "diff": f"{hunk}\n\nMoved to: /elsewhere/b"},
        {"path": "/project/c", "kind": {"type": "delete"}, "diff": "gone\n"},
    ]
    call, result = finished("fileChange", changes=changes, status="declined")
    assert (call.text, result.failed) == ("a → /elsewhere/b, c", True)
    assert call.paths == ("/project/a", "/elsewhere/b", "/project/c")
    assert [diff.patch for diff in call.diffs] == [hunk, "@@ -1,1 +0,0 @@\n-gone\n"]


def test_a_command_that_codex_takes_for_a_read_is_shown_whole_if_it_may_write():
    guess = [{"type": "read", "path": "/project/a"}]
    call, _ = finished("commandExecution", command="cat a | tee b", commandActions=guess)
    assert (call.name, call.text) == ("Run", "cat a | tee b")


def test_what_is_typed_into_a_running_command_is_shown():
    method = "item/commandExecution/terminalInteraction"
    call, _ = translated([said(method, itemId="1", stdin=text) for text in ("", "rm x\n")])
    assert (call.name, call.text) == ("Input", "rm x\n")


def test_a_repeated_report_of_tokens_counts_once():
    heard = translated([tokens(110, cached=60), tokens(110, cached=60)])
    assert heard.usage == Usage(input=40, cached=60, output=10)
    assert heard[-1].context == Context(used=110, size=1000)


def test_inherited_tokens_do_not_count():
    assert translated([tokens(5000), tokens(5110)], is_new=False).usage.tokens == 110
