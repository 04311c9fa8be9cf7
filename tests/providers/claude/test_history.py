import json

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.providers.claude.history.reader import ClaudeHistory
from peon_tui.providers.history import DamagedHistory, Interrupted
from tests.providers.claude.heard import Heard


def said(kind, uuid, parent, content, reply_id=None, **more):
    place = {"uuid": uuid, "parentUuid": parent, "cwd": "/project"}
    message = {"content": content, "id": reply_id}
    return {"type": kind, "timestamp": "2026-01-01T00:00:00Z", "message": message, **place, **more}


def exchange(name, parent=None):
    return [said("user", name, parent, name), said("assistant", f"{name}'", name, name.upper())]


def run(uuid, parent):
    call = {"type": "tool_use", "id": uuid, "name": "Bash", "input": {"command": uuid}}
    return said("assistant", uuid, parent, [call], reply_id="together")


def ran(call_id):
    result = {"type": "tool_result", "tool_use_id": call_id, "content": f"{call_id} done"}
    return said("user", f"{call_id}'", call_id, [result])


@pytest.fixture
def history(tmp_path):
    (tmp_path / "projects/-project").mkdir(parents=True)
    return ClaudeHistory({"CLAUDE_CONFIG_DIR": str(tmp_path)})


@pytest.fixture
def read(tmp_path, history):
    def read(*records, rest=""):
        text = "".join(json.dumps(record) + "\n" for record in records) + rest
        (tmp_path / "projects/-project/s.jsonl").write_text(text)
        [session] = history.sessions()
        transcript = history.read(session)
        return transcript, Heard(step.what for step in transcript.steps)

    return read


def prompts(heard):
    return [prompt.text for prompt in heard.of(Prompt)]


def test_a_conversation_has_its_folder_title_and_an_anchor_for_each_turn(read):
    titles = [
        {"type": "custom-title", "customTitle": "Mine"},
        {"type": "ai-title", "aiTitle": "Its"},
    ]
    transcript, heard = read(*exchange("a"), *exchange("b", "a'"), *titles)

    assert (transcript.cwd, transcript.title) == ("/project", "Mine")
    assert (prompts(heard), heard.text()) == (["a", "b"], "AB")
    assert [reached.anchor for reached in heard.of(pe.SessionReached)] == ["a'", "b'"]
    assert heard.endings == [pe.TurnComplete()] * 2


def test_what_was_rewound_is_left_out(read):
    start = [*exchange("a"), *exchange("gone", "a'")]
    rewind = {"type": "last-prompt", "explicit": True, "leafUuid": "a'"}

    assert prompts(read(*start, *exchange("b", "a'"))[1]) == ["a", "b"]
    assert prompts(read(*start, rewind)[1]) == ["a"]


def test_calls_made_together_keep_their_results_whichever_ended_last(read):
    together = [run("slow", "a"), run("quick", "slow"), ran("quick"), ran("slow")]
    _, heard = read(said("user", "a", None, "a"), *together, said("assistant", "z", "slow'", "Z"))

    assert [result.text for result in heard.of(pe.ToolResult)] == ["quick done", "slow done"]


def test_a_compaction_or_a_lost_record_does_not_hide_what_came_before(read):
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "c", "parentUuid": None}
    boundary |= {"logicalParentUuid": "a'", "compactMetadata": {"trigger": "auto"}}
    summary = said("user", "s", "c", "A summary", isCompactSummary=True)

    _, heard = read(*exchange("a"), boundary, summary, *exchange("b", "s"), *exchange("d", "lost"))

    assert (prompts(heard), heard.notices) == (["a", "b", "d"], ["The conversation was compacted."])


def test_a_turn_that_breaks_off_is_interrupted_and_a_half_written_line_is_ignored(read):
    _, heard = read(said("user", "a", None, "a"), run("make", "a"), rest='{"type": "us')

    assert heard[-1] == Interrupted()


def test_a_file_of_an_unknown_form_is_named_with_its_line(read):
    with pytest.raises(DamagedHistory, match=r"s\.jsonl cannot be read: line 3"):
        read(*exchange("a"), said("assistant", "x", "a'", [{}]))
    with pytest.raises(DamagedHistory, match="line 1 is not a JSON object"):
        read(rest="{oops\n")


@pytest.mark.parametrize("torn", range(6))
def test_any_one_torn_line_costs_only_its_own_record(read, torn):
    records = [*exchange("a"), *exchange("b", "a'"), *exchange("c", "b'")]
    lines = [json.dumps(record) for record in records]
    lines[torn] = lines[torn][:30]

    _, heard = read(rest="\n".join([*lines, ""]))

    assert sorted("".join(prompts(heard)) + heard.text()) == sorted(
        "aAbBcC"[:torn] + "aAbBcC"[torn + 1 :]
    )
    [notice] = heard.notices
    assert notice.endswith(f"damaged at line {torn + 1}.")


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_a_file_reads_the_same_with_any_line_ending(read, ending):
    records = [*exchange("a"), *exchange("b", "a'")]
    _, heard = read(rest="".join(json.dumps(record) + ending for record in records))

    assert (prompts(heard), heard.text(), heard.notices) == (["a", "b"], "AB", [])


@pytest.mark.parametrize("stump", ['{"parentUuid": "a", "mess', "\0\0\0"])
def test_a_record_that_was_appended_to_a_torn_line_is_kept(read, stump):
    later = [json.dumps({"parentUuid": None} | record) for record in exchange("b", "a'")]
    _, heard = read(*exchange("a"), rest=stump + "\n".join(later))

    assert (prompts(heard), heard.text(), len(heard.notices)) == (["a", "b"], "AB", 1)


def test_a_summary_is_the_title_only_of_the_conversation_that_it_sums_up(read):
    own, foreign, rewound = (
        {"type": "summary", "summary": f"Up to {leaf}", "leafUuid": leaf}
        for leaf in ("a'", "elsewhere", "gone'")
    )
    records = [*exchange("a"), *exchange("gone", "a'"), *exchange("b", "a'")]

    assert read(foreign, *records)[0].title == ""
    assert read(own, foreign, rewound, *records)[0].title == "Up to a'"


def test_an_editors_context_is_no_part_of_a_prompt(read):
    context = "<ide_opened_file>a.py</ide_opened_file>\n<ide_selection>x\ny</ide_selection>"
    blocks = [{"type": "text", "text": text} for text in (context, "Fix it")]

    for content in (f"{context}\nFix it", blocks):
        assert prompts(read(said("user", "a", None, content))[1]) == ["Fix it"]


@pytest.mark.parametrize("meta", [False, True])
def test_a_command_that_hangs_on_the_first_record_rewinds_nothing(read, meta):
    first = said("user", "first", None, "a", isMeta=meta)
    turns = [*exchange("b", "first"), *exchange("c", "b'")]

    def last_prompts(parent):
        command = said("user", "x", parent, "<bash-input>ls</bash-input>")
        return prompts(read(first, *turns, command)[1])[not meta :]

    assert last_prompts("first") == ["b", "c", "!ls"]
    assert last_prompts("b'") == ["b", "!ls"]


def test_only_conversations_are_listed(tmp_path, history):
    for name in ("s.jsonl", "agent-1.jsonl", "notes.md"):
        (tmp_path / "projects/-project" / name).touch()

    assert [session.id for session in history.sessions()] == ["s"]
    assert ClaudeHistory({"HOME": str(tmp_path)}).sessions() == []
