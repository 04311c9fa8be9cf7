"""A refusal's fallback names whole messages to drop. The stub model cannot bring one about."""

from peon_tui.domain import provider_events as pe
from peon_tui.providers.claude.translation.translator import ClaudeTranslator


def reply(uuid, text, **fields):
    message = {"id": uuid, "content": [{"type": "text", "text": text}]}
    return {"type": "assistant", "uuid": uuid, "message": message, **fields}


def test_a_message_is_withdrawn_by_the_key_that_it_ended_with():
    fallback = {"type": "system", "subtype": "model_refusal_fallback", "content": "Switched."}
    frames = [reply("a", "No"), reply("b", "Yes", supersedes=["a"])]
    frames.append({**fallback, "retracted_message_uuids": ["a"]})
    translator = ClaudeTranslator("/project")

    assert [event for frame in frames for event in translator.translate(frame)] == [
        pe.TextDelta(text="No"),
        pe.MessageBreak(key="a"),
        pe.MessagesWithdrawn(keys=("a",)),
        pe.TextDelta(text="Yes"),
        pe.MessageBreak(key="b"),
        pe.MessagesWithdrawn(keys=("a",)),
        pe.Notice(text="Switched.", level="warning"),
    ]
