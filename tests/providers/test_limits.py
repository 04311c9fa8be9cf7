"""The shapes of limits that the stub model cannot make the real agents send."""

import pytest

from peon_tui.providers.claude.translation import limits as claude
from peon_tui.providers.codex import limits as codex
from peon_tui.providers.presets import Agent
from peon_tui.providers.sign_in import mcp_sign_in


def used(limits):
    return {window.name: window.used_percent for window in limits.windows}


def test_claudes_refusal_fills_the_window_that_it_names():
    info = {"status": "rejected", "rateLimitType": "seven_day_opus", "resetsAt": 99}
    info["unifiedWindows"] = {"five_hour": {"utilization": 0.07, "resetsAt": 50}}
    limits = claude.limits_of(info, 0)
    assert used(limits) == {"5h": 7, "week opus": 100}
    assert (limits.blocked_until, limits.overage) == (99, False)


def test_a_claude_token_is_a_subscription_and_a_key_is_not():
    assert claude.plan_of({"tokenSource": "CLAUDE_CODE_OAUTH_TOKEN"}, 0).subscribed
    assert not claude.plan_of({"apiKeySource": "ANTHROPIC_API_KEY"}, 0).subscribed


def test_each_codex_bucket_has_windows_of_its_own():
    snapshot = {"limitId": "codex_spark", "limitName": "Spark"}
    snapshot["primary"] = {"usedPercent": 100, "windowDurationMins": 299}
    snapshot["secondary"] = {"usedPercent": 3, "windowDurationMins": 10079}
    limits = codex.limits_of(snapshot, 0)
    assert used(limits) == {"5h Spark": 100, "week Spark": 3}
    assert limits.overage is None
    assert codex.limits_of({"limitId": "codex", "primary": None}, 0) is None


@pytest.mark.parametrize(
    ("percent", "credits", "refusal", "overage"),
    [
        (99, True, None, False),
        (100, True, None, True),
        (100, False, None, False),
        (100, True, "workspace_member_usage_limit_reached", False),
    ],
)
def test_codex_is_paid_by_use_past_a_limit_while_it_has_credits(percent, credits, refusal, overage):
    snapshot = {"primary": {"usedPercent": percent}, "rateLimitReachedType": refusal}
    snapshot["credits"] = {"hasCredits": credits, "unlimited": False}
    assert codex.limits_of(snapshot, 0).overage is overage


def test_the_way_to_sign_in_names_the_login_and_no_key():
    agent = Agent("work", ("claude",), "claude", {"CLAUDE_CONFIG_DIR": "/a b", "MY_KEY": "k"})
    assert mcp_sign_in(agent, "-x; y") == "CLAUDE_CONFIG_DIR='/a b' claude mcp login -- '-x; y'"
