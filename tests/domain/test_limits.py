import random

import pytest

from peon_tui.domain.limits import LimitWindow, PlanLimits, limit_warnings, merge_limits

HOUR = 3600


def report(used, at=0, resets_at=2 * HOUR, name="5h", near=False, **fields):
    window = LimitWindow(name=name, used_percent=used, resets_at=resets_at, near=near)
    return PlanLimits(at=at, windows=(window,), **fields)


def after(*reports):
    """What is known after the reports, and the warnings that were given."""
    known, warnings = None, []
    for each in reports:
        before, known = known, merge_limits(known, each)
        warnings += [notice.text for notice in limit_warnings("claude", before, known)]
    return known, warnings


def test_a_window_is_warned_of_once_until_it_resets():
    later = report(93, at=3 * HOUR, resets_at=60 * HOUR)
    assert after(report(89), report(91), report(89), report(97), later)[1] == [
        "claude has used 91% of its 5h limit. It resets in 2 h.",
        "claude has used 93% of its 5h limit. It resets in 2 d 9 h.",
    ]


def test_the_agents_own_early_warning_counts():
    known, [warning] = after(report(30, near=True))
    assert "30%" in warning
    assert known.matters


def test_overage_is_announced_each_time_that_it_begins():
    paying = report(100, overage=True)
    again = report(100, at=3 * HOUR, resets_at=3.5 * HOUR, overage=True)
    assert after(paying, paying, report(5, name="week"), again)[1] == [
        "claude has used up its plan. You now pay for what it uses for the next 2 h.",
        "claude has used up its plan. You now pay for what it uses for the next 30 min.",
    ]


def test_a_reset_empties_the_window_and_ends_overage():
    known, _ = after(report(100, overage=True), report(20, name="week", resets_at=99 * HOUR))
    assert (known.as_of(HOUR).blocked_until, known.as_of(HOUR).overage) == (2 * HOUR, True)
    now = known.as_of(2 * HOUR)
    assert [window.used_percent for window in now.windows] == [0, 20]
    assert (now.blocked_until, now.overage, now.matters) == (None, False, False)


def test_a_late_report_changes_nothing():
    assert after(report(50, at=10), report(40, at=5))[0].tightest.used_percent == 50


def test_the_plans_name_alone_makes_no_window_fresher():
    known, _ = after(report(50, at=10), PlanLimits(at=500, plan="Max"))
    assert (known.at, known.plan) == (10, "Max")


@pytest.mark.parametrize("login", [{"plan": "Pro"}, {"subscribed": False}])
def test_another_login_has_none_of_the_last_ones_windows(login):
    assert after(report(95, plan="Max"), PlanLimits(at=1, **login))[0].windows == ()


def test_a_reset_time_in_another_unit_is_dropped():
    assert after(report(95, resets_at=1.8e12))[1] == ["claude has used 95% of its 5h limit."]


@pytest.mark.parametrize(
    ("used", "drawn"),
    [(0, "▱▱▱▱▱ 0%"), (1, "▰▱▱▱▱ 1%"), (62, "▰▰▰▱▱ 62%"), (99.9, "▰▰▰▰▱ 99%"), (104, "▰▰▰▰▰ 100%")],
)
def test_a_meter_is_full_only_when_the_window_is_used_up(used, drawn):
    window = LimitWindow(name="5h", used_percent=used)
    assert f"{window.meter()} {window.percent}" == drawn


@pytest.mark.parametrize("seed", range(20))
def test_each_period_that_gets_near_is_warned_of_exactly_once(seed):
    noise, reports, near = random.Random(seed), [], set()
    for at in sorted(noise.sample(range(30 * HOUR), 40)):
        period, used = at // (5 * HOUR), noise.randrange(100)
        if (resets_at := (period + 1) * 5 * HOUR - noise.randrange(30)) > at + 30:
            reports.append(report(used, at, resets_at))
            near |= {period} if used >= 90 else set()
    assert len(after(*reports)[1]) == len(near)
