"""A subscription's limits go from the model's HTTP headers, through the real agent, to the user."""

import json
import subprocess

import pytest

from peon_tui.domain.messages import Notice
from peon_tui.ui.pane import status_lines
from tests.agents.stub import Limits
from tests.agents.stub.subscription import subscribe

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex"])


@pytest.fixture
def subscribed(sandbox, model):
    subscribe(sandbox)
    model.limits = Limits(five_hours=62)


async def test_the_meter_the_warning_and_the_overage_notice_appear(
    subscribed, peon, model, sandbox
):
    async def meter_after(limits):
        model.limits = limits
        await peon.turn("say Hello")
        plan = (await peon.core.usage.limits())[peon.agent]
        return [piece.plain for piece in status_lines.with_limits([], plan, 80)]

    def notices():
        return [notice.text for notice in peon.messages(Notice)]

    assert await meter_after(Limits(five_hours=62)) == ["5h ▰▰▰▱▱ 62%"]
    assert notices() == []
    assert peon.thread.usage.estimated == (peon.agent == "claude")  # Codex gives no cost

    assert await meter_after(Limits(five_hours=92)) == ["5h ▰▰▰▰▱ 92%"]
    await peon.restart()
    assert await meter_after(Limits(five_hours=95)) == ["5h ▰▰▰▰▱ 95%"]
    [warning] = notices()
    assert warning.startswith(f"{peon.agent} has used 92% of its 5h limit. It resets in ")

    for _ in range(2):
        assert await meter_after(Limits(five_hours=100, credits=True)) == ["paying by use"]
    [_, overage] = notices()
    assert "You now pay for what it uses" in overage

    [usage] = json.loads(subprocess.check_output(["peon", "usage", "--json"], env=sandbox.env))
    assert usage["limits"]["plan"] == {"claude": "Claude Max", "codex": "ChatGPT Plus"}[peon.agent]
    assert usage["limits"]["overage"]
    assert [(w["name"], w["used_percent"], w["resets_at"]) for w in usage["limits"]["windows"]] == [
        ("5h", 100, model.limits.resets[0]),
        ("week", 18, model.limits.resets[1]),
    ]


async def test_an_api_key_has_no_limits_and_a_real_cost(peon):
    await peon.turn("say Hello")

    assert await peon.core.usage.limits() == {}
    assert not peon.thread.usage.estimated
