from peon_tui.domain.agents import Todo
from peon_tui.domain.handover import BUDGET_CHARACTERS, handover, missed_turns
from peon_tui.domain.messages import AssistantText, Entry, Prompt, TurnEnd, UserText
from peon_tui.domain.turns import AgentSession, FileChange, TurnSummary


def turn(number, prompt, *replies, **summary):
    fields = {"outcome": "completed", "session": AgentSession(id="s"), **summary}
    end = TurnEnd(
        summary=TurnSummary(number=number, agent="a", first_index=0, started_at=0, **fields)
    )
    messages = [UserText(text=prompt), *(AssistantText(text=text) for text in replies), end]
    return [Entry(index=0, turn=number, at=0, message=message) for message in messages]


def test_a_turn_is_its_prompt_its_conclusion_and_its_files():
    entries = turn(1, "Fix it", "Looking", "Fixed", changes=[FileChange(path="a.py")])
    assert missed_turns(entries) == ["User: Fix it\na: Fixed\nFiles changed: a.py"]


def test_a_prompt_that_was_stopped_before_it_ran_is_not_passed_on():
    assert missed_turns(turn(1, "Delete it all", outcome="interrupted", session=None)) == []


def test_a_long_thread_keeps_its_first_and_latest_turns_within_the_budget():
    entries = [entry for n in range(200) for entry in turn(n, f"<{n}>", "word " * 5000)]
    todos = [Todo(text="Ship"), Todo(text="Write", state="done")]

    text = handover(missed_turns(entries), todos, "/file.md")

    assert len(text) <= BUDGET_CHARACTERS
    assert text.index("<0>") < text.index("left out") < text.index("<198>") < text.index("<199>")
    assert "- Ship" in text
    assert "Write" not in text
    assert text.endswith("/file.md")


def test_a_path_is_not_a_slash_command():
    commands = [Prompt(text=text).is_command for text in ("/review now", "/a:b", "/src/x.py fails")]
    assert commands == [True, True, False]
