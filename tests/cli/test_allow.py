import json

from peon_tui.config import THREAD_VARIABLE


def test_rules_are_added_listed_and_revoked_outside_the_repository(peon, project):
    (project / "sub").mkdir()
    files = set(project.rglob("*"))

    assert peon("allow", "pytest  *", cwd=project / "sub").returncode == 0
    assert peon("allow", "--list").stdout == "pytest *\n"
    assert peon("allow", "--revoke", "pytest *").returncode == 0

    again, unsafe = peon("allow", "--revoke", "pytest *"), peon("allow", "a; b")
    assert (again.returncode, "no rule" in again.stderr) == (1, True)
    assert (unsafe.returncode, "cannot hold ;" in unsafe.stderr) == (2, True)
    assert set(project.rglob("*")) == files


def test_an_agent_cannot_widen_what_it_may_do(peon, monkeypatch):
    own = peon.detached("ask a.txt")
    assert peon("wait", own).returncode == 4

    with monkeypatch.context() as inside:
        inside.setenv(THREAD_VARIABLE, own)
        for words in (["approve", own], ["allow", "touch *"], ["trust"]):
            done = peon(*words)
            assert (done.returncode, "An agent may not" in done.stderr) == (1, True)
        started = peon("run", "--json", "--mode", "full", "say Hi")

    assert json.loads(started.stdout.splitlines()[0])["setup"]["mode"] == "ask"
