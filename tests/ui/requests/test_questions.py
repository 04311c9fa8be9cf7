import pytest

from peon_tui.domain.requests import Answer, Choice, PlanReview, Question, Questions

CHOICES = (Choice(label="Red", description="warm [b"), Choice(label="Green"), Choice(label="[/x]"))
ONE = Question(text="Which colour?", header="Colour", choices=CHOICES)
SOME = Question(text="Which others?", choices=CHOICES, multiple=True)
FREE = Question(text="Why?")


@pytest.mark.parametrize(
    ("question", "keys", "reply"),
    [
        (ONE, ["down", "enter"], ("Green",)),
        (ONE, ["3"], ("[/x]",)),
        (ONE, ["t", *"navy", "enter"], ("navy",)),
        (SOME, ["space", "3", "2", "2", "enter"], ("Red", "[/x]")),
        (SOME, ["2", "t", *"tan", "enter"], ("Green", "tan")),
        (FREE, ["enter", *"no 1", "enter"], ("no 1",)),
    ],
)
async def test_a_question_is_answered(asked, question, keys, reply):
    async with asked(Questions(questions=(question,))) as user:
        assert question.text in user.screen
        await user.answer(*keys)
        assert await user.answers() == [Answer(verdict="allow", replies=(reply,))]


async def test_several_questions_are_answered_together(asked):
    async with asked(Questions(questions=(ONE, SOME, FREE))) as user:
        assert "Question 1 of 3 · Colour" in user.screen
        assert "▸ 1. Red    warm [b" in user.screen
        await user.answer("1", "left")
        await user.click("Green")
        await user.sees("Question 2 of 3")
        await user.click("[/x]")
        await user.press("enter", *"so", "enter")
        [answer] = await user.answers()
        assert answer.replies == (("Green",), ("[/x]",), ("so",))


async def test_a_question_can_be_skipped(asked):
    async with asked(Questions(questions=(ONE.but(free_text=False),))) as user:
        assert "type an answer" not in user.screen
        await user.answer("n")
        assert await user.answers() == [Answer(verdict="deny")]


async def test_the_current_choice_stays_in_view(asked):
    choices = tuple(Choice(label=f"Choice {n}") for n in range(1, 31))
    async with asked(Questions(questions=(Question(text="Which?", choices=choices),))) as user:
        await user.answer("up")
        await user.sees("▸ 30. Choice 30")


@pytest.mark.parametrize(
    ("keys", "answer", "mode"),
    [
        (["y"], Answer(verdict="allow", mode="ask"), "ask"),
        (["e"], Answer(verdict="allow", mode="edits"), "edits"),
        (["t", *"less", "enter"], Answer(verdict="deny", message="less"), "ask"),
    ],
)
async def test_a_plan_is_accepted_or_revised(asked, keys, answer, mode):
    async with asked(PlanReview()) as user:
        await user.answer(*keys)
        assert (await user.answers(), (await user.thread()).mode) == ([answer], mode)


async def test_a_secret_is_masked_and_cannot_be_brought_back(asked):
    async with asked(Questions(questions=(Question(text="Key?", secret=True), FREE))) as user:
        await user.answer(*"hunter2", "ctrl+u", "ctrl+y")
        await user.sees("•••••••")
        assert "hunter2" not in user.screen
        await user.press("enter", "ctrl+y", "ctrl+underscore", *"so", "enter")
        [answer] = await user.answers()
        assert answer.replies == (("hunter2",), ("so",))
