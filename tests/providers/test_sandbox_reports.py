import random

import pytest

from peon_tui.domain.sandbox import blocked_host, domains_in
from peon_tui.providers.sandbox import policy
from peon_tui.providers.sandbox.reports import SandboxReports

SAID = (
    "noise é\npeon-sandbox: host example.com:443\npeon-sandbox: host example.com:443\n"
    "half a line peon-sandbox: write /etc/a b\npeon-sandbox: write /usr/lib/__pycache__/x\n"
).encode()


@pytest.mark.parametrize("seed", range(5))
def test_each_block_is_announced_once_however_the_stream_is_cut(seed):
    notices = []
    reports = SandboxReports(notices.append)
    cuts = sorted(random.Random(seed).sample(range(len(SAID)), 20))
    for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
        reports.feed(SAID[start:stop])
    reports.flush()
    reports.flush()

    assert [notice.blocked_domain for notice in notices] == ["example.com", ""]
    assert notices[1].text == "The sandbox blocked writing to /etc/a b."
    assert (reports.stderr, reports.failure) == ("noise é\n", None)


@pytest.mark.parametrize("host", ["localhost", "a.localhost", "127.0.0.1", "*.com", "a b.com", ""])
def test_one_key_opens_only_a_public_name(host):
    assert blocked_host(f"{host}:80").blocked_domain == ""


def test_only_rules_for_public_names_widen_the_network():
    rules = [
        "domain:a.example",
        "domain:*.b.example",
        "domain:127.0.0.1",
        "domain:localhost",
        "x *",
    ]
    assert domains_in(rules) == ["a.example", "*.b.example"]


def test_a_path_that_would_be_read_as_a_pattern_is_refused(monkeypatch):
    monkeypatch.setattr(policy, "installed", lambda: ("node", "index.js"))
    with pytest.raises(policy.SandboxUnavailable, match="cannot guard"):
        policy.Policy(records="/records", protected=("/a[1]/.git",)).command()


def test_an_allowed_name_that_srt_refuses_is_explained_and_not_offered():
    notices = []
    SandboxReports(notices.append).feed(
        b"peon-sandbox: host db.example.com:5432 resolved to a loopback address\n"
    )
    [notice] = notices
    assert "db.example.com:5432, because that name resolved to a loopback address" in notice.text
    assert notice.blocked_domain == ""
