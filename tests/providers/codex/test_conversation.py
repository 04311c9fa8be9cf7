import asyncio

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer
from peon_tui.providers.adapter import AgentError
from tests.providers.codex.peer import RECORDINGS, Peer, completed, recording, said, started
from tests.providers.mutation import mutants

DENY = Answer(verdict="deny")


def approval(request_id, command="touch x", **params):
    asked = said("item/commandExecution/requestApproval", command=command, **params)
    return {"id": request_id, **asked}


def refusal(message):
    return {"error": {"code": -32600, "message": message}}


@pytest.mark.parametrize(
    ("version", "accepted"), [("0.99.0", False), ("0.0.0", True), ("1.0.0-alpha.1", True)]
)
async def test_an_old_codex_is_refused_with_the_version_to_install(version, accepted):
    peer = Peer()
    peer.replies["initialize"] = {"result": {"userAgent": f"peon/{version} (Linux)"}}
    if accepted:
        await peer.conversation.open()
        assert peer.profiles[0].version == version
    else:
        with pytest.raises(AgentError, match=r"0\.99\.0 is too old: peon needs 0\.173\.0.*npm"):
            await peer.conversation.open()


async def test_a_codex_without_an_app_server_is_too_old(peer):
    explain = peer.conversation.explain_exit
    assert "too old" in str(explain("error: unrecognized subcommand 'app-server'"))
    assert explain("thread 'main' panicked") is None


async def test_full_access_stays_in_the_sandbox_where_an_organisation_requires_it():
    peer = Peer()
    imposed = {"allowedSandboxModes": ["read-only", "workspace-write"]}
    own = {"sandbox_workspace_write": {"writable_roots": ["/cache"], "network_access": False}}
    peer.replies["configRequirements/read"] = {"result": {"requirements": imposed}}
    peer.replies["config/read"] = {"result": {"config": own}}
    await peer.conversation.open()
    await peer.prompt(mode="full")
    await peer.say(started(), completed())
    policy = peer.requested("turn/start")[0]["sandboxPolicy"]
    assert (policy["writableRoots"], policy["networkAccess"]) == (["/cache"], False)


async def test_what_a_newer_codex_sends_does_not_fail_the_turn(peer):
    await peer.prompt()
    await peer.say(
        started(novelty=1),
        said("item/novelty"),
        said("item/completed", item={"type": "novelty", "id": "1"}),
        {"id": 7, **said("item/novelty/requestApproval")},
        completed(status="novelty"),
    )
    assert "error" in peer.reply_to(7)
    assert peer.heard.endings == [pe.TurnComplete()]


async def test_a_refused_prompt_fails_the_turn_without_reaching_the_session(peer):
    peer.replies["turn/start"] = refusal("Input is too long")
    await peer.prompt()
    assert peer.heard == [pe.Error(message="Input is too long")]


async def test_an_interrupt_waits_until_codex_can_take_it_and_is_no_failure(peer):
    await peer.prompt()
    await peer.conversation.interrupt()
    await peer.settle()
    assert not peer.requested("turn/interrupt")
    await peer.say(started())
    assert peer.requested("turn/interrupt") == [{"threadId": "session", "turnId": "turn"}]
    assert not peer.heard.endings
    await peer.say(completed(status="failed", error={"message": "Cut off"}))
    assert peer.heard.endings == [pe.TurnComplete()]


async def test_a_turn_with_an_odd_id_can_be_interrupted(peer):
    await peer.prompt()
    await peer.say(started([None]))
    await peer.conversation.interrupt()
    await peer.settle()
    await peer.say(completed())
    assert peer.heard.endings == [pe.TurnComplete()]


async def test_a_command_of_an_interrupted_turn_stays_out_of_the_next(peer):
    command = {"type": "commandExecution", "id": "slow", "command": "sleep 9"}
    await peer.prompt()
    await peer.say(started(), said("item/started", item=command))
    await peer.conversation.interrupt()
    await peer.say(completed(status="interrupted"))
    await peer.prompt()
    await peer.say(started("next"), said("item/completed", item=command), completed("next"))
    assert len(peer.heard.of(pe.ToolCall | pe.ToolResult)) == 1


async def test_a_rate_limit_carries_the_time_of_its_reset(peer):
    limits = {
        "primary": {"usedPercent": 100, "resetsAt": 1000},
        "secondary": {"usedPercent": 40, "resetsAt": 9000},
    }
    error = {"message": "You have hit your limit.", "codexErrorInfo": "usageLimitExceeded"}
    await peer.prompt()
    await peer.say(
        started(),
        {"method": "account/rateLimits/updated", "params": {"rateLimits": limits}},
        completed(status="failed", error=error),
    )
    assert peer.heard.endings == [
        pe.Error(message=error["message"], kind="rate_limit", retry_at=1000)
    ]


async def test_a_request_that_codex_resolves_is_withdrawn_and_takes_no_answer(peer):
    await peer.prompt()
    await peer.say(started(), approval(0), approval(1), said("serverRequest/resolved", requestId=0))
    first, second = peer.heard.requests
    assert peer.heard.of(pe.RequestWithdrawn) == [pe.RequestWithdrawn(request_id=first.id)]
    for request in (first, second):
        await peer.conversation.answer(request.id, Answer(verdict="always"))
    assert [f for f in peer.sent if "method" not in f] == [
        {"id": 1, "result": {"decision": "accept"}}
    ]


async def test_a_plain_read_goes_ahead_unless_codex_has_a_reason_to_ask(peer):
    await peer.prompt()
    await peer.say(started(), approval(0, "cat a"), approval(1, "cat b", reason="A rule says so"))
    assert peer.reply_to(0)["result"] == {"decision": "accept"}
    assert [request.call.text for request in peer.heard.requests] == ["cat b"]


async def test_a_request_between_turns_is_declined(peer):
    await peer.say(approval(0))
    assert peer.reply_to(0)["result"] == {"decision": "decline"}


async def test_words_that_miss_the_running_turn_follow_in_another(peer):
    peer.replies["turn/steer"] = refusal("no active turn to steer")
    await peer.prompt()
    await peer.say(started(), approval(0))
    assert not await peer.conversation.steer(Prompt(text="Stays queued"))
    await peer.conversation.answer(peer.heard.requests[0].id, DENY.but(message="Use y."))
    await peer.say(completed())
    assert "Use y." in peer.requested("turn/start")[1]["input"][0]["text"]
    assert not peer.heard.endings


async def test_a_prompt_steers_a_turn_that_only_waits_for_subagents(peer):
    await peer.prompt()
    await peer.say(started(), started("own", "child", rootTurnId="turn"), completed())
    assert peer.heard[-1] == pe.Activity(text="Waiting for subagents")
    assert not await peer.conversation.steer(Prompt(text="/compact"))
    assert await peer.conversation.steer(Prompt(text="Meanwhile"))
    await peer.say(completed("own", "child"), started("more"), completed("more"))
    assert peer.requested("turn/start")[1]["input"] == [{"type": "text", "text": "Meanwhile"}]
    assert peer.heard.endings == [pe.TurnComplete()]


async def test_leaving_plan_mode_during_a_reply_says_when_it_will_apply(peer):
    await peer.prompt(mode="plan")
    await peer.say(started())
    await peer.conversation.set_mode("edits")
    assert peer.heard.notices == ["Codex stays read-only until it has finished its reply."]


async def test_a_turn_that_codex_begins_wakes_the_thread_but_its_housekeeping_does_not(peer):
    await peer.say(started(thread="memories"), completed(thread="memories"))
    assert not peer.heard
    await peer.say(started(), said("item/agentMessage/delta", itemId="1", delta="Hi"), completed())
    assert (peer.heard[0], peer.heard.text(), peer.heard[-1]) == (
        pe.Woke(),
        "Hi",
        pe.TurnComplete(),
    )


@pytest.mark.parametrize(("typed", "sent"), [("/init", "AGENTS.md"), ("/src/x.py", "/src/x.py")])
async def test_only_a_known_command_is_rewritten(peer, typed, sent):
    await peer.prompt(typed)
    assert sent in peer.requested("turn/start")[0]["input"][0]["text"]


async def test_a_new_skill_is_known_at_the_next_prompt(peer):
    skill = {"name": "tidy", "description": "Tidies", "path": "/SKILL.md", "enabled": True}
    peer.replies["skills/list"] = {"result": {"data": [{"skills": [skill]}]}}
    await peer.say({"method": "skills/changed"})
    await peer.prompt("/tidy up")
    assert peer.profiles[-1].commands[-1].name == "tidy"
    assert peer.requested("turn/start")[0]["input"] == [
        {"type": "text", "text": "$tidy up"},
        {"type": "skill", "name": "tidy", "path": "/SKILL.md"},
    ]


@pytest.mark.parametrize("name", sorted(file.stem for file in RECORDINGS.iterdir()))
async def test_every_turn_ends_once_however_its_frames_are_mutated(name):
    listing = {"result": {"data": [{"itemId": "call", "processId": "1"}]}}
    failed = completed(status="failed", error={"message": "No", "codexErrorInfo": {"a": {}}})
    for frames in mutants([*recording(name), started(), failed, listing], count=60):
        peer = Peer()
        peer.replies["thread/backgroundTerminals/list"] = {"result": frames[-1].get("result")}
        await peer.conversation.open()
        await peer.prompt()
        interrupt_at = len(str(frames)) % (2 * len(frames))
        await peer.say(*frames[:interrupt_at], damaged=True)
        if interrupt_at < len(frames):
            await peer.conversation.interrupt()
        await peer.say(*frames[interrupt_at:], damaged=True)
        await wind_down(peer, frames)

        assert all(task.done() for task in peer.tasks)
        await asyncio.gather(*peer.tasks)
        bounds = [
            event.type == "Woke" for event in peer.heard.of(pe.Woke | pe.TurnComplete | pe.Error)
        ]
        assert bounds == [False] + [True, False] * (len(bounds) // 2)

        await peer.prompt()
        await peer.say(started("next"), completed("next"))
        assert peer.heard[-1] == pe.TurnComplete()


async def wind_down(peer, frames):
    """Codex ends whatever it began, and the user turns down whatever is asked."""
    for frame in [*frames, started()]:
        match frame:
            case {"method": "turn/started", "params": {"threadId": thread}}:
                await peer.say(completed(thread=thread), damaged=True)
    for request in peer.heard.requests:
        await peer.conversation.answer(request.id, DENY)
    await peer.settle()


@pytest.mark.parametrize(
    ("allowed", "mode", "policy"),
    [
        (None, "edits", "on-request"),
        (None, "plan", "never"),
        (["on-request"], "ask", "on-request"),
        (["on-request"], "plan", "on-request"),
        (["untrusted"], "ask", "untrusted"),
        (["never"], "ask", "never"),
    ],
)
async def test_the_approval_policy_is_one_that_the_organisation_allows(allowed, mode, policy):
    peer = Peer()
    imposed = {"allowedApprovalPolicies": allowed}
    peer.replies["configRequirements/read"] = {"result": {"requirements": imposed}}
    await peer.conversation.open()
    await peer.prompt(mode=mode)
    await peer.say(started(), completed())
    assert peer.requested("turn/start")[0]["approvalPolicy"] == policy


@pytest.mark.parametrize(
    ("imposed", "withheld"),
    [
        ({"allowedSandboxModes": ["read-only", "danger-full-access"]}, {"auto"}),
        ({"allowedSandboxModes": ["read-only", "workspace-write"]}, {"full"}),
        ({"allowedApprovalPolicies": ["untrusted"]}, {"auto", "full"}),
        ({"allowedApprovalPolicies": ["never"]}, {"edits", "auto"}),
        ({"allowedApprovalsReviewers": ["user"]}, {"auto"}),
        ({"allowedPermissionProfiles": {":danger-full-access": True}}, {"plan"}),
        ({"allowedPermissionProfiles": {":workspace": True}}, {"plan", "full"}),
    ],
)
async def test_a_mode_that_an_organisations_limits_rule_out_is_not_offered(imposed, withheld):
    peer = Peer()
    peer.replies["configRequirements/read"] = {"result": {"requirements": imposed}}
    await peer.conversation.open()
    assert {"ask", "plan", "edits", "auto", "full"} - set(
        peer.profiles[-1].capabilities.modes
    ) == withheld
