"""Each mode allows what it says and no more, and a change takes hold on the live agent."""

import pytest

from tests.agents.stub import Gate, Run, Say, Write


async def test_edits_mode_asks_only_about_what_lies_outside_the_folder(peon, model, sandbox):
    outside = sandbox.home / "outside.txt"
    model.script(Write("inside.txt", "fresh\n"), Say("Written."))
    await peon.turn("Write here", mode="edits")
    assert (sandbox.project / "inside.txt").read_text() == "fresh\n"

    for attempt in (Write(str(outside), "stray\n"), Run(f"touch {outside}")):
        model.script(attempt)
        await peon.send("Write elsewhere")
        await peon.finish(answering="deny")
        assert not outside.exists()


@pytest.mark.needs("plan")
async def test_plan_mode_blocks_writes_until_it_is_left(peon, model, project):
    for attempt in (Write("new.txt", "fresh\n"), Run("echo fresh > new.txt")):
        model.script(attempt)
        await peon.send("Write it", mode="plan")
        await peon.finish(answering="deny")
        assert not (project / "new.txt").exists()

    model.script(Write("new.txt", "fresh\n"))
    await peon.turn("Write it now", mode="edits")

    assert (project / "new.txt").read_text() == "fresh\n"


async def test_full_access_asks_nothing_until_it_is_left(peon, model, sandbox):
    outside = sandbox.home / "outside.txt"
    model.script(Run(f"touch {outside}"), Say("Done."), Run("touch later.txt"))
    await peon.turn("Go ahead", mode="full")
    assert outside.exists()

    await peon.send("And again", mode="ask")
    await peon.answer("deny")
    await peon.finish()

    assert not (sandbox.project / "later.txt").exists()


async def test_loosening_the_mode_answers_the_waiting_request(peon, model, project):
    model.script(Run("touch a.txt"), Run("touch b.txt"), Say("Done."))
    await peon.send("Run both")
    await peon.request()

    await peon.update(mode="full")
    await peon.finish()

    assert sorted(path.name for path in project.glob("?.txt")) == ["a.txt", "b.txt"]


async def test_tightening_the_mode_holds_for_the_rest_of_the_turn(peon, model, project):
    gate = Gate()
    model.script([Say("About to write.", gate), Write("new.txt", "fresh\n")])
    await peon.send("Write it", mode="edits")
    await peon.during_turn(lambda: gate.reached)

    await peon.update(mode="ask")
    gate.open()
    await peon.answer("deny")
    await peon.finish()

    assert not (project / "new.txt").exists()
