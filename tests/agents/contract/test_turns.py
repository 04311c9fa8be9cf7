"""Text, thinking and tools reach the transcript, and a turn can be stopped or added to."""

import pytest

from peon_tui.domain.commands import InterruptTurn, ResumeQueue, SteerTurn, UnqueuePrompt
from peon_tui.domain.messages import AssistantText, Prompt, ThinkingBlock, UserText
from peon_tui.domain.state import Idle
from tests.agents.stub import Call, Delegate, Edit, Gate, ListTodo, Read, Run, Say, Think, Write

UNTIL_RELEASED = "until test -e release.txt; do sleep 0.1; done"
BACKGROUND_CALLS = {
    "claude": Call("Bash", {"command": UNTIL_RELEASED, "run_in_background": True}),
    "codex": Call("exec_command", {"cmd": UNTIL_RELEASED, "yield_time_ms": 250}),
}


async def test_thinking_and_text_stream_in_and_are_stored_once(peon, model):
    gate = Gate()
    model.script([Think("A greeting is due."), Say("Héllo [b]世界\n\n", gate, "and goodbye.")])

    await peon.send("Greet me")
    await peon.during_turn(lambda: "世界" in peon.reply)
    gate.open()
    await peon.finish()

    assert "Greet me" in model.requests[0].prompt
    prompt, thought, reply = peon.messages(UserText | ThinkingBlock | AssistantText)
    assert prompt == UserText(text="Greet me")
    assert (type(thought), thought.text.strip()) == (ThinkingBlock, "A greeting is due.")
    assert reply == AssistantText(text="Héllo [b]世界\n\nand goodbye.")


async def test_a_command_shows_its_output_and_how_it_ended(peon, model):
    model.script(Run("seq 4041 4042"), Run("sh -c 'exit 3'"), Say("Done."))

    await peon.turn("Count", mode="full")

    passed, failed = peon.calls("execute")
    assert passed.message.text == "seq 4041 4042"
    assert not passed.result.failed
    assert "4041" in model.requests[-1].results[0]
    if peon.agent == "gemini":
        return  # it tells its client neither what a command printed nor its status
    assert "4041\n4042" in passed.result.text
    assert (failed.result.failed, failed.result.exit_code) == (True, 3)


@pytest.mark.needs("live_output")
async def test_a_running_command_shows_its_output_so_far(peon, model, project):
    model.script(Run("until test -e release.txt; do echo tick; sleep 0.1; done"), Say("Done."))

    await peon.send("Tick", mode="full")
    await peon.during_turn(lambda: any("tick" in call.output for call in peon.calls("execute")))
    (project / "release.txt").touch()
    await peon.finish()


async def test_edits_are_shown_as_diffs(peon, model, project):
    model.script(Read("notes.txt"), Edit("notes.txt", "two", "2"), Write("new.txt", "fresh\n"))

    await peon.turn("Tidy up", mode="full")

    assert (project / "notes.txt").read_text() == "one\n2\nthree\n"
    assert (project / "new.txt").read_text() == "fresh\n"
    [edited], [written] = (call.result.diffs or call.message.diffs for call in peon.calls("edit"))
    assert project / edited.path == project / "notes.txt"
    assert {"-two", "+2"} <= set(edited.patch.splitlines())
    assert project / written.path == project / "new.txt"
    assert "+fresh" in written.patch.splitlines()


@pytest.mark.needs("todos")
async def test_the_to_do_list_is_the_threads(peon, model):
    model.script(ListTodo("Sweep the floor"), Say("Listed."))

    await peon.turn("Get organised", mode="full")

    assert [(todo.text, todo.state) for todo in peon.thread.todos] == [
        ("Sweep the floor", "pending")
    ]


@pytest.mark.needs("subagents")
async def test_a_subagents_work_is_nested_under_its_call(peon, model, project):
    gate = Gate()
    model.script(Delegate("Do the chore"), Say("Waiting.", gate))
    model.script(Run("touch chore.txt"), Say("Chore done."), when="Do the chore")

    await peon.send("Get help", mode="full")
    await peon.during_turn(lambda: any(call.result for call in peon.calls("execute")))
    gate.open()
    await peon.finish()

    [command] = peon.calls("execute")
    assert command.parent == peon.calls("agent")[0].index
    assert (project / "chore.txt").exists()


async def test_an_interrupt_keeps_the_text_so_far_and_the_next_prompt_gets_its_own_reply(
    peon, model
):
    model.script(Say("The first half.\n\n", Gate(), "Never sent."), Say("A new answer."))
    await peon.send("Begin")
    await peon.during_turn(lambda: "first half" in peon.reply)

    await peon.order(InterruptTurn)
    await peon.turn("Something else")

    assert peon.outcomes == ["interrupted", "completed"]
    replies = [message.text.strip() for message in peon.messages(AssistantText)]
    assert replies == ["The first half.", "A new answer."]
    assert "Something else" in model.requests[-1].prompt


async def test_an_interrupt_ends_a_running_command(peon, model, sandbox):
    model.script(Run("touch began.txt && sleep 987"))
    await peon.send("Take a nap", mode="full")
    await peon.during_turn(lambda: sandbox.is_running("sleep 987"))

    await peon.order(InterruptTurn)

    await peon.finish("interrupted")
    await peon.until(lambda: not sandbox.is_running("sleep 987"))
    assert peon.thread.status == Idle()


async def test_queued_prompts_run_in_order_unless_withdrawn(peon, model):
    gate = Gate()
    model.script(Say("First.", gate), Say("Second."), Say("Third."))
    await peon.send("Prompt A")
    await peon.during_turn(lambda: gate.reached)
    for text in ("Prompt B", "Prompt withdrawn", "Prompt C"):
        await peon.send(text)

    await peon.order(UnqueuePrompt, prompt_id=peon.thread.queue[1].id)
    gate.open()
    await peon.finish()

    assert peon.outcomes == ["completed"] * 3
    for request, text in zip(model.requests, ["Prompt A", "Prompt B", "Prompt C"], strict=True):
        assert text in request.prompt
    assert "withdrawn" not in model.requests[-1].text


@pytest.mark.needs("steering")
async def test_a_steer_joins_the_running_turn(peon, model, project):
    model.script(Run(f"touch began.txt; {UNTIL_RELEASED}"), Say("Noted."))
    await peon.send("Work", mode="full")
    await peon.during_turn((project / "began.txt").exists)

    await peon.order(SteerTurn, prompt=Prompt(text="Use tabs instead"))
    await peon.during_turn(lambda: peon.thread.turn and peon.thread.turn.given)
    (project / "release.txt").touch()
    await peon.finish()

    assert peon.outcomes == ["completed"]
    assert model.requests[-1].text.count("Use tabs instead") == 1
    assert [m.text for m in peon.messages(UserText | AssistantText)][1:] == [
        "Use tabs instead",
        "Noted.",
    ]


@pytest.mark.needs("steering")
async def test_a_steer_that_an_interrupt_overtakes_stays_in_the_queue(peon, model, project):
    model.script(Run(f"touch began.txt; {UNTIL_RELEASED}"))
    await peon.send("Work", mode="full")
    await peon.during_turn((project / "began.txt").exists)
    await peon.order(SteerTurn, prompt=Prompt(text="Use tabs instead"))
    await peon.during_turn(lambda: peon.thread.turn and peon.thread.turn.given)

    await peon.order(InterruptTurn)
    await peon.finish("interrupted")

    assert [prompt.text for prompt in peon.messages(UserText)] == ["Work"]
    await peon.order(ResumeQueue)
    await peon.finish()
    assert model.requests[-1].text.count("Use tabs instead") == 1


@pytest.mark.parametrize("agent", BACKGROUND_CALLS)
async def test_a_background_command_is_listed_until_it_ends(peon, model, project):
    model.script(BACKGROUND_CALLS[peon.agent], Say("It is running."))
    await peon.turn("Start it", mode="full")
    await peon.until(lambda: len(peon.thread.background) == 1)

    (project / "release.txt").touch()

    await peon.until(lambda: not peon.thread.background)
