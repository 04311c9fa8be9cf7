"""Approvals, questions and plans: nothing happens before the answer, and the model hears it."""

import pytest

from peon_tui.domain.commands import InterruptTurn
from peon_tui.domain.requests import PlanReview
from tests.agents.stub import Ask, Call, Edit, Read, Run, Say, Write


async def test_a_command_runs_once_it_is_allowed_and_asks_again_next_time(peon, model, project):
    command = "echo 'first line' >> ran.txt\necho \"second line\" >> ran.txt"
    model.script(Run(command), Run(command), Say("Done."))
    await peon.send("Run it")

    request = await peon.request()
    assert (request.call.kind, request.call.text) == ("execute", command)
    assert not (project / "ran.txt").exists()
    await peon.answer("allow")
    await peon.answer("deny")
    await peon.finish()

    assert (project / "ran.txt").read_text() == "first line\nsecond line\n"


async def test_an_edit_shows_its_diff_and_is_made_only_if_allowed(peon, model, project):
    model.script(Read("notes.txt"), Edit("notes.txt", "two", "2"), Write("new.txt", "fresh\n"))
    await peon.send("Edit it")

    request = await peon.request()
    [diff] = request.call.diffs
    assert project / diff.path == project / "notes.txt"
    assert {"-two", "+2"} <= set(diff.patch.splitlines())
    assert (project / "notes.txt").read_text() == "one\ntwo\nthree\n"
    await peon.answer("allow")
    await peon.answer("deny")
    await peon.finish()

    assert (project / "notes.txt").read_text() == "one\n2\nthree\n"
    assert not (project / "new.txt").exists()


async def test_deny_and_tell_reaches_the_model(peon, model, project):
    model.script(Run("touch ran.txt"))
    await peon.send("Run it")

    await peon.answer("deny", message="Use the makefile instead")
    await peon.finish()

    assert "Use the makefile instead" in model.requests[-1].text
    assert not (project / "ran.txt").exists()


async def test_always_covers_that_command_alone_and_survives_a_restart(peon, model, project):
    tally = "echo x >> tally.txt"
    model.script(Run(tally), Run(tally), Say("Twice."))
    await peon.send("Count")
    assert (await peon.request()).scope == f"run exactly: {tally}"
    await peon.answer("always")
    await peon.finish()

    await peon.restart()
    model.script(Run(tally), Run("echo x >> other.txt"))
    await peon.send("Count again")
    assert (await peon.request()).call.text == "echo x >> other.txt"
    await peon.answer("deny")
    await peon.finish()

    assert (project / "tally.txt").read_text() == "x\n" * 3
    assert not (project / "other.txt").exists()


async def test_calls_made_together_each_get_their_own_answer(peon, model, project):
    model.script([Run("touch a.txt"), Run("touch b.txt")], Say("Done."))
    await peon.send("Run both")

    allowed = await peon.answer("allow")
    denied = await peon.answer("deny")
    await peon.finish()

    assert {allowed.call.text, denied.call.text} == {"touch a.txt", "touch b.txt"}
    made = [path.name for path in project.glob("?.txt")]
    assert made == [allowed.call.text.removeprefix("touch ")]


async def test_an_interrupt_expires_the_request_and_runs_nothing(peon, model, project):
    model.script(Run("touch ran.txt"))
    await peon.send("Run it")
    await peon.request()

    await peon.order(InterruptTurn)
    await peon.finish("interrupted")
    assert peon.thread.requests == ()
    await peon.turn("say Still here.")

    assert peon.reply == "Still here."
    assert not (project / "ran.txt").exists()


@pytest.mark.needs("questions")
@pytest.mark.parametrize("reply", ["Blue", "A shade of my own"])
async def test_the_model_hears_a_choice_or_free_text(peon, model, reply):
    model.script(Ask("Which colour?", ("Red", "Blue")), Say("Good."))
    await peon.send("Ask me", mode="plan")

    [question] = (await peon.request()).questions
    assert question.text == "Which colour?"
    assert [choice.label for choice in question.choices] == ["Red", "Blue"]
    await peon.answer("allow", replies=[[reply]])
    await peon.finish()

    [result] = model.requests[-1].results
    assert reply in result
    assert "Red" not in result


@pytest.mark.needs("questions")
async def test_the_model_hears_several_choices(peon, model):
    if peon.agent == "codex":
        pytest.skip("its questions take one choice")
    model.script(Ask("Which colours?", ("Red", "Green", "Blue"), multiple=True), Say("Good."))
    await peon.send("Ask me")

    assert (await peon.request()).questions[0].multiple
    await peon.answer("allow", replies=[["Red", "Blue"]])
    await peon.finish()

    [result] = model.requests[-1].results
    assert [colour in result for colour in ("Red", "Green", "Blue")] == [True, False, True]


def proposing(agent, plan):
    """The replies with which that agent's model puts a plan to the user."""
    match agent:
        case "claude":
            return [[Say(plan), Call("ExitPlanMode", {})]]
        case "codex":
            return [Say(f"<proposed_plan>\n{plan}\n</proposed_plan>")]
        case "gemini":
            return [Write("plan.md", plan), Call("exit_plan_mode", {"plan_filename": "plan.md"})]


@pytest.mark.needs("plans")
async def test_a_plan_is_revised_then_accepted_and_carried_out(peon, model, project):
    model.script(*proposing(peon.agent, "Write nothing."))
    await peon.send("Plan it", mode="plan")

    assert isinstance(await peon.request(), PlanReview)
    assert peon.reply.strip() == "Write nothing."
    model.script(*proposing(peon.agent, "Write new.txt."), Write("new.txt", "fresh\n"))
    await peon.answer("deny", message="Be bolder")
    assert isinstance(await peon.request(), PlanReview)
    assert "Be bolder" in model.requests[-1].text
    assert peon.thread.mode == "plan"
    await peon.answer("allow", mode="edits")
    await peon.finish()

    assert peon.thread.mode == "edits"
    assert (project / "new.txt").read_text() == "fresh\n"
