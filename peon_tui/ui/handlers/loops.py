"""Handlers that start a loop. Esc ends one, as it does a turn."""

import math

from peon_tui.domain.basics import PeonError
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules.loops import goal_to_offer
from peon_tui.domain.state import Setup
from peon_tui.ui.dialogs.dialog import InputDialog
from peon_tui.ui.dialogs.loop_goal import LANDINGS, GoalRow, LoopGoalDialog
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item, Picker
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.trust import ensure_trust
from peon_tui.ui.widgets.bar import styled

_NO_LIMIT = "none"


async def until_pass(ctx: ActionContext, argument: str) -> None:
    """Start a loop. The prompt stays in the composer until then, so it cannot be lost."""
    pane = ctx.pane
    thread, setup = pane.thread, pane.setup
    needs_prompt = not (argument or thread or pane.input.draft)
    if text := argument or (needs_prompt and await ctx.ask(InputDialog("Work on what?"))):
        pane.input.insert(text)
    draft = pane.input.draft
    prompt = Prompt(text=draft.expanded(), images=tuple(draft.images)) if draft else None
    if not ((prompt or thread) and await ensure_trust(ctx, setup.project)):
        return
    goal = goal_to_offer(thread, (await ctx.api.projects.config(setup.project)).check)
    row: GoalRow | None = "start" if goal.check else "check"
    while row and (row := await ctx.ask(LoopGoalDialog(prompt.text if prompt else "", goal, row))):
        with report_errors(ctx.window):
            if row == "start":
                await ctx.api.loops.start(pane.thread_id, goal, prompt, None if thread else setup)
                pane.input.clear_draft()
                return
            goal = await _changed(ctx, setup, goal, row)
            row = "start"


async def follow_pull_request(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    if not (pull := await ctx.api.pull_requests.find(thread.id)):
        raise PeonError("This thread has no pull request. Open one with /pr.")
    explanation = (
        f"{thread.agent} is sent failing CI, and the comments of people with write access. Its "
        f"mends are checked and pushed without asking, for up to {LoopGoal().rounds} rounds."
    )
    answers = [Item(False, styled("Cancel")), Item(True, styled("Follow it"))]
    question = ChoiceDialog(f"Follow pull request #{pull.number}?", explanation, answers)
    if await ctx.ask(question) and await ensure_trust(ctx, thread.project):
        await ctx.api.loops.follow_pull_request(thread.id)


async def _changed(ctx: ActionContext, setup: Setup, goal: LoopGoal, row: GoalRow) -> LoopGoal:
    if row == "check":
        return goal.but(check=await ctx.ask(InputDialog("Check command", goal.check)) or goal.check)
    if row == "reviewer":
        able = await ctx.api.second_opinions.reviewers(setup.project)
        items = [Item(name, styled(name or "none")) for name in ["", *able] if name != setup.agent]
        name = await ctx.ask(Picker("Reviewer", items, current=goal.reviewer))
        return goal if name is None else goal.but(reviewer=name)
    if row == "land":
        items = [Item(how, styled(words)) for how, words in LANDINGS.items()]
        how = await ctx.ask(Picker("Once it passes", items, current=goal.land or ""))
        if how is None:
            return goal
        landing = {"land": how or None, "follow": goal.follow and how == "pr"}
        return LoopGoal.model_validate(dict(goal) | landing)
    unit = "dollars" if row == "cost" else row
    optional = f", or {_NO_LIMIT}" * (row in ("cost", "tokens"))
    if (typed := await ctx.ask(InputDialog(f"At most how many {unit}{optional}?"))) is None:
        return goal
    number = None if optional and typed == _NO_LIMIT else _above_zero(typed)
    if row == "cost":
        return goal.but(max_cost=number)
    if row == "tokens":
        return goal.but(max_tokens=math.ceil(number) if number else None)
    assert number is not None
    if row == "hours":
        return goal.but(max_seconds=number * 3600)
    return goal.but(rounds=math.ceil(number))


def _above_zero(typed: str) -> float:
    try:
        if 0 < (number := float(typed.lstrip("$"))) < 1e15:
            return number
    except ValueError:
        pass
    raise PeonError(f'"{typed}" is not a number above 0.')
