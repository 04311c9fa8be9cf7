"""Files that today's Codex does not write. tests/agents/test_codex.py reads those that it does."""

import json
from contextlib import suppress

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.providers.codex.history.reader import CodexHistory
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


@pytest.mark.parametrize("torn", range(6))
@pytest.mark.parametrize("ending", ["\n", ""])
def test_any_one_torn_line_costs_only_its_own_record(read, torn, ending):
    lines = [json.dumps(each, separators=",:") + "\n" for each in [*turn("One"), *turn("Two")]]
    lines[torn] = lines[torn][:-8] + ending

    steps = heard(read(header(), tail="".join(lines)))

    assert [prompt.text for prompt in steps.of(Prompt)] == ["One", "Two"][torn == 1 :]
    assert steps.text() == "Yes." * (1 if torn == 4 else 2)
    [notice] = steps.notices
    assert notice.endswith(f"damaged at line {torn + 2}.")


@pytest.mark.parametrize("heading", ["## My request for Codex:", "## My request:"])
def test_an_editors_context_is_no_part_of_a_prompt(read, heading):
    text = f"# Context from my IDE setup:\n\n## Active file: a.py\n\n{heading}\nFix it\n"
    told = event("user_message", message="<environment_context>…</environment_context>")

    assert [each.text for each in heard(read(header(), told, *turn(text))).of(Prompt)] == ["Fix it"]


def called(name, given, output):
    how = {"input": given} if isinstance(given, str) else {"arguments": json.dumps(given)}
    kind = "custom_tool_call" if isinstance(given, str) else "function_call"
    return [
        record("response_item", type=kind, call_id="1", name=name, **how),
        record("response_item", type=f"{kind}_output", call_id="1", output=output),
    ]


def exited(code, output):
    return json.dumps({"output": output, "metadata": {"exit_code": code, "duration_seconds": 0.1}})


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (exited(2, "no\n"), ("no\n", True, 2)),
        (exited(0, "{}"), ("{}", False, 0)),
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\nno", ("no", True, 1)),
        ("execution error: not found", ("execution error: not found", True, None)),
    ],
)
def test_an_old_command_has_its_output_and_exit_code(read, output, expected):
    given = {"command": ["bash", "-lc", "make all"], "workdir": "src"}
    steps = heard(read(header(), *called("shell", given, output)))

    [call], [result] = steps.of(pe.ToolCall), steps.of(pe.ToolResult)
    assert call.text == "cd /project/src; make all"
    assert (result.text, result.failed, result.exit_code) == expected


PATCH = """\
*** Begin Patch
*** Update File: a.txt
*** Move to: b.txt
@@ class A
@@ def f
 one
-two
+2
@@
+end
*** End of File
*** Add File: new.txt
+new
*** Delete File: old.txt
*** End Patch"""


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("apply_patch", PATCH),
        ("apply_patch", {"input": PATCH}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("shell", {"command": ["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF\n"]}),
    ],
)
def test_an_old_patch_is_an_edit_with_its_diffs(read, tool, given):
    tries = [*called(tool, given, "error: no such file"), *called(tool, given, exited(0, "Done"))]
    steps = heard(read(header(), *tries))

    call = steps.of(pe.ToolCall)[-1]
    assert (call.kind, call.text) == ("edit", "a.txt → b.txt, new.txt, old.txt")
    assert [(diff.path, diff.patch) for diff in call.diffs] == [
        ("/project/b.txt", "@@\n one\n-two\n+2\n@@\n+end\n"),
        ("/project/new.txt", "@@ -0,0 +1,1 @@\n+new\n"),
        ("/project/old.txt", ""),
    ]
    results = [(result.failed, result.text) for result in steps.of(pe.ToolResult)]
    assert results == [(True, "error: no such file"), (False, "")]


def test_an_old_plan_becomes_the_to_dos(read):
    plan = {"plan": [{"step": "Test", "status": "in_progress"}]}
    [changed] = heard(read(header(), *called("update_plan", plan, "Plan updated"))).of(
        pe.TodosChanged
    )
    assert [(todo.text, todo.state) for todo in changed.todos] == [("Test", "active")]


@pytest.mark.parametrize("told", ["<cwd>/project</cwd>", "Current working directory: /project", ""])
def test_a_file_from_before_session_meta_reads_like_a_later_one(read, told):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "text", "text": text}]}

    given = {"command": ["make"]} | ({} if told else {"workdir": "/project"})
    [transcript] = read(
        {"id": ID, "timestamp": "2026-01-01T00:00:00.000Z", "instructions": None},
        {"record_type": "state"},
        message("user", f"<environment_context>\n{told}\n</environment_context>"),
        message("user", "One"),
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm"}]},
        *(each["payload"] for each in called("shell", given, exited(2, "no"))),
        message("assistant", "Yes."),
        message("user", "Two"),
    )
    steps = heard([transcript])

    assert (transcript.cwd, steps.text()) == ("/project", "Yes.")
    assert [each.text for each in steps.of(Prompt)] == ["One", "Two"]
    assert [each.text for each in steps.of(pe.ThinkingDelta)] == ["Hmm"]
    assert [each.exit_code for each in steps.of(pe.ToolResult)] == [2]
