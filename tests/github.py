"""A mock of GitHub: bare repositories, and as much of the API as `gh` needs for pull requests.

`serving` puts it on a Unix socket for the real `gh`. `stand_in` answers in place of `gh` itself.
"""

import contextlib
import json
import os
import re
import socketserver
import subprocess
import tempfile
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from peon_tui.git.programs import ProgramResult
from tests.world import GIT

UPSTREAM = "acme/app"


@dataclass
class Pull:
    number: int
    owner: str
    branch: str
    title: str
    body: str
    base: str = "main"
    draft: bool = False
    state: str = "OPEN"
    decision: str | None = None
    head: str | None = None
    """The commit that the API reports, if not the branch's own."""
    jobs: dict = field(default_factory=dict)
    """By commit."""
    suites: list = field(default_factory=list)
    threads: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    comments: list = field(default_factory=list)

    @property
    def url(self):
        return f"https://github.com/{UPSTREAM}/pull/{self.number}"


def workflow_run(name="CI", id=1):
    return {"databaseId": id, "event": "pull_request", "workflow": {"name": name}}


def job(name, conclusion="SUCCESS", id=1):
    """A job of GitHub Actions. With no conclusion it is still running."""
    return {
        "__typename": "CheckRun",
        "databaseId": id,
        "name": name,
        "status": "COMPLETED" if conclusion else "IN_PROGRESS",
        "conclusion": conclusion,
        "detailsUrl": f"https://github.com/{UPSTREAM}/actions/runs/1/job/{id}",
        "title": None,
        "checkSuite": {"app": {"slug": "github-actions"}, "workflowRun": workflow_run()},
    }


def comment(id, body, author="reviewer", association="MEMBER", **more):
    who = {"author": author and {"login": author}, "authorAssociation": association}
    return {"id": id, "body": body, "isMinimized": False, **who, **more}


def discussion(id, *comments, path="b.txt", line=1, resolved=False):
    nodes = {"nodes": [{"state": "SUBMITTED", **each} for each in comments]}
    return {"id": id, "isResolved": resolved, "path": path, "line": line, "comments": nodes}


class GitHub:
    """Set `refusal` to a status, headers and a body, and every request gets that."""

    def __init__(self, root):
        self.root, self.pulls, self.logs, self.requests = root, [], {}, []
        self.page_size, self.refusal = 100, None
        self.permissions = {}
        """By login: admin, write or read."""
        root.mkdir()
        # In place of ssh, this runs git's command on the repositories here.
        (ssh := root / "ssh").write_text(
            f'#!/bin/sh\ncd "{root}"\nfor last; do :; done\neval "git ${{last#git-}}"\n'
        )
        ssh.chmod(0o755)
        self.env = {"GIT_SSH_COMMAND": str(ssh), "GIT_SSH_VARIANT": "simple"}

    def host(self, project, name=UPSTREAM, remote="origin"):
        """Give the project a remote on this server, which has its main."""
        self.git(".", "clone", "--quiet", "--bare", project, f"{name}.git")
        self.git(project, "remote", "add", remote, f"git@github.com:{name}.git")
        self.git(project, "fetch", "--quiet", remote)

    def git(self, folder, *args):
        run = subprocess.check_output
        argv, env = [*GIT, *map(str, args)], os.environ | self.env
        return run(argv, cwd=self.root / folder, env=env, text=True).strip()

    def tip(self, pull):
        return self.git(f"{pull.owner}/app.git", "rev-parse", f"refs/heads/{pull.branch}")

    def set_jobs(self, pull, *jobs):
        """Give the branch's present commit these jobs."""
        pull.jobs[self.tip(pull)] = list(jobs)

    def push_as_reviewer(self, pull, name, text):
        with tempfile.TemporaryDirectory() as clone:
            self.git(".", "clone", "-q", "-b", pull.branch, f"{pull.owner}/app.git", clone)
            Path(clone, name).write_text(text)
            self.git(clone, "add", name)
            self.git(
                clone, "commit", "-qm", f"Touch up {name}", "--author=Reviewer <r@example.com>"
            )
            self.git(clone, "push", "-q")

    def squash(self, pull, project):
        """Merge as GitHub does by default for many: no branch keeps the commits."""
        pull.head, pull.state = self.tip(pull), "MERGED"
        self.git(f"{pull.owner}/app.git", "branch", "-D", pull.branch)
        self.git(project, "fetch", "--quiet", "--all", "--prune")

    def create(self, head, title, body, base="main", draft=False):
        owner, _, branch = head.rpartition(":")
        pull = Pull(len(self.pulls) + 1, owner or "acme", branch, title, body, base, draft)
        self.pulls.append(pull)
        return pull

    def answer(self, path, body):
        """Return the status, the headers and the body of the reply to a request."""
        request = json.loads(body or "{}")
        name = re.search(r"(?:query|mutation) (\w+)", request.get("query", ""))
        self.requests.append(name[1] if name else path)
        if self.refusal:
            return self.refusal
        if name and (operation := getattr(self, f"_{name[1]}", None)):
            return 200, {}, {"data": operation(request["variables"])}
        if (wanted := re.search(r"/actions/jobs/(\d+)/logs", path)) and int(wanted[1]) in self.logs:
            return 302, {"Location": f"https://api.github.com/stored-logs/{wanted[1]}"}, ""
        if (who := re.search(r"/collaborators/(.+)/permission", path)) and who[
            1
        ] in self.permissions:
            return 200, {}, {"permission": self.permissions[who[1]]}
        if path.startswith("/stored-logs/"):
            return 200, {"Content-Type": "text/plain"}, self.logs[int(path.rpartition("/")[2])]
        return 404, {}, {"message": "Not Found"}

    def _RepositoryInfo(self, variables):
        owner, name = variables["owner"], variables["name"]
        fields = {"id": f"{owner}/{name}", "name": name, "owner": {"login": owner}}
        return {"repository": fields | {"defaultBranchRef": {"name": "main"}}}

    def _fields(self, pull):
        return {
            "number": pull.number,
            "url": pull.url,
            "state": pull.state,
            "baseRefName": pull.base,
            "headRefName": pull.branch,
            "isCrossRepository": pull.owner != "acme",
            "headRepositoryOwner": {"login": pull.owner},
        }

    def _PullRequestByNumber(self, variables):
        pull = self.pulls[variables["pr_number"] - 1]
        self.git(f"{UPSTREAM}.git", "update-ref", f"refs/pull/{pull.number}/head", self.tip(pull))
        return {"repository": {"pullRequest": self._fields(pull) | {"headRefOid": self.tip(pull)}}}

    def _PullRequestForBranch(self, variables):
        nodes = [
            self._fields(pull)
            for pull in reversed(self.pulls)
            if pull.branch == variables["headRefName"]
            if pull.state in (variables.get("states") or [pull.state])
        ]
        default = {"name": "main"}
        return {"repository": {"pullRequests": {"nodes": nodes}, "defaultBranchRef": default}}

    def _PullRequestCreate(self, variables):
        given = variables["input"]
        assert given["repositoryId"] == UPSTREAM
        fields = "headRefName", "title", "body", "baseRefName", "draft"
        pull = self.create(*map(given.get, fields))
        return {"createPullRequest": {"pullRequest": {"id": str(pull.number), "url": pull.url}}}

    def _PeonPullRequest(self, variables):
        assert f"{variables['owner']}/{variables['name']}" == UPSTREAM
        pull = self.pulls[variables["number"] - 1]

        def page(name, nodes):
            start = int(variables.get(f"{name}After") or 0)
            stop = start + self.page_size
            info = {"hasNextPage": stop < len(nodes), "endCursor": str(stop)}
            return {name: {"pageInfo": info, "nodes": nodes[start:stop]}} if variables[name] else {}

        jobs = pull.jobs.get(head := pull.head or self.tip(pull))
        commit = {
            "oid": head,
            "checkSuites": {"nodes": pull.suites},
            "statusCheckRollup": page("jobs", jobs) if jobs else None,
        }
        fields = {
            "state": pull.state,
            "isDraft": bool(pull.draft),
            "headRefOid": head,
            "mergeable": "MERGEABLE",
            "reviewDecision": pull.decision,
            "commits": {"nodes": [{"commit": commit}]},
        }
        for name in ("threads", "reviews", "comments"):
            fields |= page(name, getattr(pull, name))
        return {"repository": {"pullRequest": fields}}

    @contextlib.contextmanager
    def serving(self):
        """Yield the path of a socket, for gh's `http_unix_socket`."""
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if self.headers.get("Transfer-Encoding") == "chunked":
                    while size := int(self.rfile.readline(), 16):
                        request += self.rfile.read(size + 2)[:size]
                    self.rfile.readline()
                status, headers, body = answer(self.path, request)
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                usual = {"Content-Type": "application/json", "Content-Length": len(data)}
                for name, value in (usual | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        # A socket's path must be short.
        with (
            tempfile.TemporaryDirectory(dir="/tmp") as folder,
            socketserver.UnixStreamServer(path := f"{folder}/socket", Handler) as server,
        ):
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            yield path
            server.shutdown()

    def stand_in(self, monkeypatch):
        """Answer peon's calls of gh in this process, for the tests that have no real one."""

        async def gh(argv, cwd, env, stdin=None):
            options = dict(word[2:].partition("=")[::2] for word in argv if word.startswith("--"))
            if self.refusal:
                return ProgramResult(1, b"", f"gh: Refused (HTTP {self.refusal[0]})".encode())
            if argv[2] == "graphql":
                said = "HTTP/1.1 200 OK\r\n\r\n" + json.dumps(self.answer("/graphql", stdin)[2])
            elif argv[2].endswith("/permission"):
                status, _, body = self.answer(f"/{argv[2]}", b"")
                if status != 200:
                    return ProgramResult(1, b"", f"gh: Not Found (HTTP {status})".encode())
                said = json.dumps(body)
            elif argv[1] == "api":
                said = self.logs[int(argv[2].split("/")[-2])]
            elif argv[2] == "create":
                fields = [options[name] for name in ("title", "body", "base")]
                branch = self.git(cwd, "branch", "--show-current")
                said = self.create(branch, *fields, "draft" in options).url
            else:
                said = "".join(pull.url for pull in self.pulls if pull.state == "OPEN")
            return ProgramResult(0, said.encode(), b"")

        (program := self.root / "bin/gh").parent.mkdir()
        program.touch(0o755)
        monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
        monkeypatch.setattr("peon_tui.git.github.gh.run_program", gh)
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)
        return self


class DirectGh:
    """Has `Gh.graphql` alone, and calls `after` following each request."""

    def __init__(self, github, after=lambda: None):
        self.github, self.after = github, after

    async def graphql(self, host, query, **variables):
        reply = self.github.answer("", json.dumps({"query": query, "variables": variables}))
        self.after()
        return reply[2]["data"]
