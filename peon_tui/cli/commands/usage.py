"""`peon usage`: each plan's limits, and the tokens and cost of each agent."""

import time
from argparse import Namespace
from datetime import date
from typing import Any

from peon_tui.api import Api
from peon_tui.cli.common import print_err, print_json, print_out, table, with_api
from peon_tui.domain.limits import PlanLimits
from peon_tui.domain.query_results import DailyUsage, sum_usage
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.turns import Usage
from peon_tui.ui.text import formatting, limit_labels

_PERIODS = {"today": 1, "week": 7, "all": date.max.toordinal()}
_HEADINGS = {"today": "today", "week": "last 7 days", "all": "all time"}


@with_api
async def run(args: Namespace, api: Api) -> int:
    limits, records = await api.usage.limits(), await api.usage.daily()
    spent = {period: _by_agent(records, days) for period, days in _PERIODS.items()}
    agents = list(dict.fromkeys([*spent["all"], *limits]))
    if args.json:
        print_json([_record(agent, spent, limits.get(agent)) for agent in agents])
    elif not agents:
        print_err("No agent has reported tokens, cost or limits yet. They come with a turn.")
    else:
        plans = [_plan(agent, plan) for agent, plan in limits.items()]
        print_out("\n\n".join([*plans, *([_spending(spent)] if records else [])]))
    return 0


def _by_agent(records: list[DailyUsage], days: int) -> dict[str, Usage]:
    today = date.today()
    return sum_usage((r for r in records if (today - r.day).days < days), lambda r: r.agent)


def _record(
    agent: str, spent: dict[str, dict[str, Usage]], limits: PlanLimits | None
) -> dict[str, Any]:
    periods = {period: sums.get(agent, Usage()).model_dump() for period, sums in spent.items()}
    plan = limits and {
        "plan": limits.plan or None,
        "reported_at": limits.at,
        "overage": bool(limits.overage),
        "windows": [window.model_dump() for window in limits.windows],
    }
    return {"agent": agent, **periods, "limits": plan}


def _plan(agent: str, limits: PlanLimits) -> str:
    now = time.time()
    heading = [agent, limits.plan, limit_labels.freshness(limits, now)]
    rows = [
        [f"  {one_line(w.name)}", w.meter(10), w.percent.rjust(4), limit_labels.reset(w, now)]
        for w in limits.windows
    ]
    overage = f"  {limit_labels.OVERAGE}" if limits.overage else ""
    return "\n".join(filter(None, [" · ".join(filter(None, heading)), table(rows), overage]))


def _spending(spent: dict[str, dict[str, Usage]]) -> str:
    rows = [
        [one_line(agent), *(_cell(sums.get(agent)) for sums in spent.values())]
        for agent in spent["all"]
    ]
    estimated = any(usage.estimated and usage.cost for usage in spent["all"].values())
    note = f"\n\n{limit_labels.ESTIMATE}" if estimated else ""
    return table([["", *_HEADINGS.values()], *rows]) + note


def _cell(usage: Usage | None) -> str:
    if usage is None:
        return "–"
    cost = f", {formatting.cost(usage)}" if usage.cost is not None else ""
    return f"{formatting.amount(usage.tokens)} tokens{cost}"
