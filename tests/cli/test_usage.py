import time

from peon_tui.domain import provider_events as pe
from peon_tui.domain.limits import LimitWindow, PlanLimits
from peon_tui.domain.turns import Usage
from tests.ui.threads import Threads


async def test_usage_gives_each_plans_limits_and_marks_its_cost(core, adapter, project, peon):
    assert peon.json("usage", "--json") == []
    window = LimitWindow(name="5h", used_percent=62, resets_at=time.time() + 3600)
    limits = pe.LimitsReported(limits=PlanLimits(at=time.time(), plan="Max", windows=(window,)))
    spent = pe.UsageReported(usage=Usage(input=1000, output=200, cost=0.5))
    serving = pe.BackgroundChanged(tasks=("npm run \x1b[2Jdev",), ids=("b1",))
    thread_id = await Threads(core, adapter, project).idle("Go", limits, spent, serving)

    shown = peon("usage").stdout
    assert "scripted · Max" in shown
    assert "5h  ▰▰▰▰▰▰▱▱▱▱   62%  resets" in shown
    assert "1.2k tokens, ~$0.50" in shown
    listed = peon("tasks", thread_id).stdout
    assert listed.startswith("b1  command  npm run") and "\x1b" not in listed
