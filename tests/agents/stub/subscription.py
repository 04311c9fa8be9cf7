"""A subscription: made-up logins for the agents, and the limits that the stub model reports."""

import base64
import json
import time
from dataclasses import dataclass, field

HOUR, WEEK = 3600, 7 * 24 * 3600


@dataclass
class Limits:
    """The percent used of each window. With `credits`, use goes on past a limit, and is paid."""

    five_hours: int
    week: int = 18
    credits: bool = False
    start: int = field(default=int(time.time()))

    @property
    def resets(self):
        return self.start + 2 * HOUR, self.start + WEEK // 2

    def headers(self, api):
        return {"anthropic": self._anthropic, "responses": self._openai}.get(api, dict)()

    def usage_page(self):
        """What Codex fetches for `account/rateLimits/read`."""
        rows = zip((self.five_hours, self.week), (5 * HOUR, WEEK), self.resets, strict=True)
        primary, secondary = (
            {
                "used_percent": used,
                "limit_window_seconds": length,
                "reset_after_seconds": reset - self.start,
                "reset_at": reset,
            }
            for used, length, reset in rows
        )
        reached = self.five_hours >= 100
        windows = {"primary_window": primary, "secondary_window": secondary}
        limit = {"allowed": not reached, "limit_reached": reached, **windows}
        return {"plan_type": "plus", "rate_limit": limit}

    def _anthropic(self):
        near = "allowed_warning" if self.five_hours >= 90 else "allowed"
        values = {
            "status": "rejected" if self.five_hours >= 100 else near,
            "representative-claim": "five_hour",
            "reset": self.resets[0],
            "5h-utilization": self.five_hours / 100,
            "5h-reset": self.resets[0],
            "7d-utilization": self.week / 100,
            "7d-reset": self.resets[1],
            "overage-status": "allowed" if self.credits else "rejected",
        }
        return {f"anthropic-ratelimit-unified-{name}": value for name, value in values.items()}

    def _openai(self):
        values = {
            "primary-used-percent": self.five_hours,
            "primary-window-minutes": 5 * 60,
            "primary-reset-at": self.resets[0],
            "secondary-used-percent": self.week,
            "secondary-window-minutes": WEEK // 60,
            "secondary-reset-at": self.resets[1],
            "credits-has-credits": str(self.credits).lower(),
            "credits-unlimited": "false",
        }
        return {f"x-codex-{name}": value for name, value in values.items()}


def subscribe(sandbox):
    """Replace the sandbox's API keys with logins, whose tokens are made up here."""
    expiry = int(time.time()) + WEEK
    sandbox.env.pop("ANTHROPIC_API_KEY", None)
    claude = {"accessToken": "sk-ant-oat01-dummy", "expiresAt": expiry * 1000}
    claude |= {"scopes": ["user:inference"], "subscriptionType": "max"}
    sandbox.configure(".claude/.credentials.json", json.dumps({"claudeAiOauth": claude}))

    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "stub", "chatgpt_user_id": "stub"}
    claims = {"email": "me@example.com", "exp": expiry, "https://api.openai.com/auth": account}
    token = ".".join(map(_encoded, [{"alg": "none"}, claims, "unsigned"]))
    tokens = {"id_token": token, "access_token": token, "refresh_token": "x", "account_id": "stub"}
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    codex = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": now}
    sandbox.configure(".codex/auth.json", json.dumps(codex))
    config = sandbox.settings[".codex/config.toml"]
    config = config.replace('env_key = "STUB_KEY"', "requires_openai_auth = true")
    sandbox.configure(".codex/config.toml", config)


def _encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")
