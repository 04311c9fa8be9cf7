from peon_tui.domain.requests import Answer
from peon_tui.providers.forms import Elicitation

FIELDS = {
    "count": {"type": "integer", "title": "How many?"},
    "ripe": {"type": "boolean"},
    "sizes": {"type": "array", "items": {"anyOf": [{"const": "s", "title": "Small"}]}},
    "weight": {"type": "number"},
    "note": {"type": "string"},
}


def test_each_field_is_a_question_and_each_reply_gets_its_fields_type():
    form = Elicitation("Pears?", {"properties": FIELDS})
    replies = (("3",), ("No",), ("Small",), ("heavy",), ("",))

    count, ripe, sizes, *_ = form.questions()
    content = form.response(Answer(verdict="allow", replies=replies))["content"]

    assert (count.text, count.free_text) == ("Pears?\nHow many?", True)
    assert [choice.label for choice in ripe.choices + sizes.choices] == ["Yes", "No", "Small"]
    assert (ripe.multiple, sizes.multiple) == (False, True)
    assert content == {"count": 3, "ripe": False, "sizes": ["s"], "weight": "heavy"}


def test_a_form_without_fields_is_accepted_or_declined():
    form = Elicitation("Log in first", None)

    [question] = form.questions()

    assert (question.text, question.choices[0].label) == ("Log in first", "Continue")
    assert form.response(Answer(verdict="allow", replies=(("Continue",),)))["action"] == "accept"
    assert form.response(Answer(verdict="deny")) == {"action": "decline"}
