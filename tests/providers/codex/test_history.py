"""Files that today's Codex does not write. tests/agents/test_codex.py reads those that it does."""

import json
from contextlib import suppress

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.providers.codex.history import CodexHistory
from peon_tui.providers.history import DamagedHistory, Interrupted
from tests.providers.claude.heard import Heard
from tests.providers.mutation import mutants

ID = "01a2d0cc-84fb-7631-88f6-c8dfefe136ae"


def record(kind, **payload):
    return {"timestamp": "2026-01-01T00:00:00.000Z", "type": kind, "payload": payload}


def header(**fields):
    return record("session_meta", id=ID, cwd="/project", **fields)


def event(kind, **payload):
    return record("event_msg", type=kind, **payload)


def turn(text):
    return [
        event("task_started", turn_id=text),
        event("user_message", message=text),
        record(
            "response_item",
            type="function_call",
            call_id="1",
            name="shell",
            arguments='{"command": ["ls"]}',
        ),
        record("response_item", type="function_call_output", call_id="1", output="a.txt"),
        event("agent_message", message="Yes."),
        event("task_complete", turn_id=text),
    ]


@pytest.fixture
def read(tmp_path):
    file = tmp_path / f"sessions/2026/01/01/rollout-2026-01-01T00-00-00-{ID}.jsonl"
    file.parent.mkdir(parents=True)

    def read(*records, tail=""):
        file.write_text(
            "".join(json.dumps(each, separators=",:") + "\n" for each in records) + tail
        )
        history = CodexHistory({"CODEX_HOME": str(tmp_path)})
        return [history.read(session) for session in history.sessions()]

    return read


def heard(transcripts):
    [transcript] = transcripts
    return Heard(step.what for step in transcript.steps)


def test_without_codex_there_is_no_history(tmp_path):
    assert CodexHistory({"HOME": str(tmp_path)}).sessions() == []


def test_a_session_has_its_folder_its_latest_title_and_its_times(read, tmp_path):
    names = [json.dumps({"id": ID, "thread_name": name}) for name in ("Old", "New")]
    (tmp_path / "session_index.jsonl").write_text("\n".join([*names, "damaged\n"]))
    [transcript] = read(header(), *turn("One"))
    assert (transcript.cwd, transcript.title) == ("/project", "New")
    assert {step.at for step in transcript.steps} == {1767225600}


def test_a_subagent_is_no_conversation_of_the_users(read):
    assert read(header(source={"subagent": "review"}), *turn("One")) == []


def test_turns_that_were_taken_back_are_left_out(read):
    back = event("thread_rolled_back", num_turns=1)
    records = [*turn("One"), *turn("Two"), *turn("Three"), back, back, *turn("Four")]
    steps = heard(read(header(), *records))
    assert [prompt.text for prompt in steps.of(Prompt)] == ["One", "Four"]
    assert [reached.anchor for reached in steps.of(pe.SessionReached)] == ["One", "Four"]
    assert [call.text for call in steps.of(pe.ToolCall)] == ["ls", "ls"]


def test_in_a_file_that_marks_no_turns_each_prompt_begins_one(read):
    steps = heard(read(header(), *turn("One")[1:-1], *turn("Two")[1:-1]))
    assert steps.endings == [pe.TurnComplete()] * 2


def test_a_file_that_is_still_being_written_ends_in_an_interrupted_turn(read):
    assert heard(read(header(), *turn("One")[:-1], tail='{"timestamp":"20'))[-1] == Interrupted()


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ([], "header"),
        ([header(), *turn("One"), "text"], "line 8"),
        ([header(), event("user_message")], "not in the form"),
        ([header(history_base={"thread_id": "gone"})], "earlier turns"),
        ([header(history_base={"thread_id": ID, "end_byte_offset": 9})], "earlier turns"),
    ],
)
def test_damage_is_reported_with_the_files_name(read, records, reason):
    with pytest.raises(DamagedHistory, match=f"{ID}.*{reason}"):
        heard(read(*records))


def test_a_mutated_file_gives_whole_turns_or_is_reported(read):
    back = event("thread_rolled_back", num_turns=1)
    for records in mutants([header(), *turn("One"), *turn("Two"), back, *turn("Three")]):
        with suppress(DamagedHistory):
            in_turn = False
            for step in heard(read(*records)):
                assert in_turn or isinstance(step, Prompt | pe.Woke)
                in_turn = not isinstance(step, pe.TurnComplete | pe.Error | Interrupted)
            assert not in_turn


def test_a_compaction_that_a_prompt_set_off_follows_the_prompt(read):
    started, *rest = turn("a")
    [transcript] = read(header(), started, event("context_compacted"), *rest)

    first, second, *_ = (step.what for step in transcript.steps)

    assert (first.text, second.text) == ("a", "The conversation was compacted.")
