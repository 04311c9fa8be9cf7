"""What goes with a prompt reaches the model: images, files, and the choice of model and effort."""

import base64
import json

import pytest

from peon_tui.domain.messages import Prompt

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="  # noqa: E501


@pytest.mark.needs("images")
async def test_an_image_reaches_the_model(peon, model):
    image = peon.core.attachments.keep(peon.thread.id, base64.b64decode(PIXEL))

    await peon.turn(Prompt(text="What is this?", images=(image,)))

    # An agent may encode it afresh, so only the PNG signature is sure to survive.
    assert PIXEL[:11] in json.dumps(model.requests[-1].body)


async def test_a_mentioned_file_reaches_the_model(peon, model, project):
    (project / "riddle.txt").write_text("The walrus did it.\n")

    await peon.turn(Prompt(text="Solve @riddle.txt", files=(str(project / "riddle.txt"),)))

    # Codex's own app also sends only the name, and leaves the reading to the model.
    expected = "riddle.txt" if peon.agent == "codex" else "The walrus did it."
    assert expected in model.requests[-1].text


async def test_the_model_is_switched_between_turns_to_one_that_the_agent_lists(peon, model):
    profile = await peon.profile(lambda profile: profile.models)
    await peon.turn("say First answer.")
    usual = model.requests[-1].model
    other = [each for each in profile.models if each.id.split("/")[-1] not in usual][-1]

    await peon.turn("say Second answer.", model=other.id)

    assert other.id.split("/")[-1] in model.requests[-1].model
    assert "First answer." in model.requests[-1].text


async def test_the_effort_is_switched_between_turns(peon, model):
    profile = await peon.profile(lambda profile: profile.models)
    chosen = next((each for each in profile.models if {"low", "high"} <= set(each.efforts)), None)
    if chosen is None:
        pytest.skip(f"{peon.agent} lists no efforts")

    for effort in ("low", "high"):
        await peon.turn("Think", model=chosen.id, effort=effort)
        assert f'effort": "{effort}"' in json.dumps(model.requests[-1].body)
