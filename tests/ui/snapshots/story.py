"""Two small projects, and what scripted agents say and do in them."""

LIMITER = '''\
"""A token bucket: each client may make `rate` requests a second, in bursts of `burst`."""


class Bucket:
    def __init__(self, rate, burst, now=0.0):
        self.rate, self.burst = rate, burst
        self.tokens, self.last = burst, now

    def allow(self, now):
        """Take a token, if there is one."""
        earned = (now - self.last) * self.rate
        self.tokens += earned
        self.last = now
        if self.tokens < 1:
            return False
        self.tokens -= 1
        return True

    def wait(self):
        """Seconds until the next token."""
        return max(0, 1 - self.tokens) / self.rate
'''
CHECK = """\
from limiter import Bucket

CASES = [
    ("a new client", 0, 10),
    ("a short pause", 0.1, 10),
]

failures = 0
for name, pause, expected in CASES:
    bucket = Bucket(rate=5, burst=10)
    allowed = sum(bucket.allow(pause) for _ in range(1000))
    print(f"ok    {name}" if allowed == expected else f"FAIL  {name}: {allowed} allowed")
    failures += allowed != expected
raise SystemExit(failures)
"""
PROJECTS = {
    "shortlink": {
        "limiter.py": LIMITER,
        "check.py": CHECK,
        "README.md": "# shortlink\n\nA small URL shortener.\n",
        ".peon.toml": 'check = "python check.py"\n',
        ".gitignore": "__pycache__/\n",
    },
    "website": {"index.html": "<h1>shortlink</h1>\n", "style.css": "body { color: #222; }\n"},
}

PROMPT = "Idle clients can burst far past the rate limit. Find out why, and fix it."
TITLE = "Cap the burst after a pause"
THOUGHT = "A client that waits earns tokens. Does anything stop them from piling up?"
DIAGNOSIS = (
    "`Bucket.allow` adds tokens for all the time that has passed, and **never caps them**. "
    "After a minute's pause, a client has saved up 300 extra requests."
)
TODOS = ["Find where tokens are added", "Cap them at the burst", "Cover a long pause in check.py"]

_REFILL = """\
        earned = (now - self.last) * self.rate
        self.tokens += earned
"""
_CAPPED = """\
        room = self.burst - self.tokens
        earned = (now - self.last) * self.rate
        self.tokens += min(earned, room)
"""
_TRIM = """\
        if self.tokens > self.burst:
            self.tokens = self.burst
"""
# An edit is a file's name, some text in it, and what takes its place.
FIX = "limiter.py", _REFILL, _CAPPED
OTHER_FIX = "limiter.py", _REFILL, _REFILL + _TRIM
WRONG_FIX = "limiter.py", "+= earned", "= earned"
NEW_CASE = "check.py", "10),\n]", '10),\n    ("a long pause", 60, 10),\n]'

SUMMARY = """\
## The burst is capped

A pause now refills the bucket and no more:

```python
self.tokens += min(earned, room)  # never above the burst
```

| Pause | Allowed before | Allowed now |
| --- | ---: | ---: |
| none | 10 | 10 |
| 60 s | 310 | 10 |

- The fix is at `limiter.py:13`, and `check.py` has a case for it.
- Clients that relied on saving up will now be *refused* sooner.
"""
PLAN = """\
## The plan

1. Store an `expires_at` with each link.
2. Answer **410 Gone** once it has passed.
3. Sweep expired links every night.
"""
RACE_REPLIES = [
    "Tokens piled up without limit. They now stop at the burst.",
    "The refill is capped, and `check.py` covers a long pause.",
    "Old tokens no longer carry over.",
]
DARK_MODE = (
    "style.css",
    "}\n",
    "}\n\n@media (prefers-color-scheme: dark) {\n  body { color: #ddd; background: #111; }\n}\n",
)
COMMENT = "What if the clock goes backwards?"
RACERS = ("hare", "tortoise", "snail")
SPENDING = [
    (9, "claude", "Import the old links", 310),
    (6, "codex", "Expire old links", 520),
    (2, "gemini", "Write the deployment guide", 90),
    (1, "claude", "Add a dark mode", 240),
    (0, "claude", TITLE, 41),
]
"""Days ago, agent, title, and thousands of tokens."""
