"""The board, used on a screen the size of a phone's."""

import pytest

from peon_tui.domain.provider_events import AwaitingApproval, TextDelta
from peon_tui.domain.requests import Answer, Choice, Question, Questions
from tests.driving import said
from tests.git.repos import Repo
from tests.landing import working_on
from tests.ui.threads import approval

PHONE = (44, 24)


@pytest.fixture
def open_board(open_app, clock):
    async def open_board(*texts, size=PHONE):
        user = await open_app(size)
        user.press("f2")
        await user.sees("mark", *texts)
        await pause(user, clock)
        return user

    return open_board


@pytest.fixture
def asking(threads, adapter):
    async def asking(title, event):
        adapter.feed(thread_id := await threads.working(title), event)
        await threads.become(thread_id, lambda thread: thread.requests)
        return thread_id

    return asking


@pytest.fixture
def unmerged(core, project):
    repo = Repo(project)
    repo.commit({"a.txt": "a\n"})

    async def unmerged(title, files):
        thread_id, tree = await working_on(core, repo, title, files)
        await core.merges.forecast(str(project))
        return thread_id, tree

    return unmerged


async def pause(user, clock):
    await user.catches_up()
    clock.now += 1


def verdicts(adapter):
    return {call[0]: call[-1].verdict for call in adapter.made("answer")}


async def test_y_allows_what_is_in_full_view_and_a_second_y_does_not_allow_the_next(
    open_board, asking, adapter, clock
):
    first, second = await asking("One", approval("make a")), await asking("Two", approval("make b"))
    user = await open_board("Run: make a", "Run: make b")
    user.press("y", "y")
    await user.sees("▌ ◆ Two", "1 working")
    await pause(user, clock)
    assert verdicts(adapter) == {first: "allow"}
    user.press("n")
    await adapter.called("answer", 2)
    assert verdicts(adapter) == {first: "allow", second: "deny"}


@pytest.mark.parametrize(
    "command", [f"echo {'long ' * 8}&& rm x", "echo a\nrm x", "echo \x1b[8mrm x"]
)
async def test_a_request_that_is_not_in_full_view_is_shown_whole_first(
    open_board, asking, adapter, clock, command
):
    thread_id = await asking("One", approval(command))
    user = await open_board("Run: echo")
    user.press("y")
    await user.sees("Run this command?", "rm x")
    await pause(user, clock)
    assert not verdicts(adapter)
    user.press("y")
    await user.sees("1 working")
    await adapter.called("answer")
    assert verdicts(adapter) == {thread_id: "allow"}


async def test_several_requests_are_shown_together_and_allowed(open_board, asking, adapter):
    ids = [await asking(name, approval(f"make {name}")) for name in "abc"]
    user = await open_board("3 to answer")
    user.press("space", "down", "space", "y")
    await user.sees("Allow 2 requests?", "make a", "make c")
    user.press("enter")
    await adapter.called("answer", 2)
    await user.sees("1 to answer")
    assert verdicts(adapter) == {ids[0]: "allow", ids[2]: "allow"}


async def test_a_question_is_answered(open_board, asking, adapter, clock):
    question = Question(text="Which one?", choices=(Choice(label="Red"), Choice(label="Blue")))
    await asking("Paint", AwaitingApproval(request=Questions(questions=(question,))))
    user = await open_board("Which one?")
    user.press("r")
    await user.sees("Blue")
    await pause(user, clock)
    user.press("down", "enter")
    assert (await adapter.called("answer"))[-1].replies == (("Blue",),)


async def test_a_request_that_is_answered_elsewhere_leaves_its_dialog(open_board, threads, core):
    thread = await core.threads.get(await threads.asking("One"))
    user = await open_board()
    user.press("r")
    await user.sees("Run this command?")
    await core.turns.answer(thread.id, thread.requests[0].id, Answer(verdict="deny"))
    await user.no_longer_sees("Run this command?")


async def test_a_reply_survives_closing_its_dialog_and_is_sent(open_board, threads, core):
    thread_id = await threads.unread("Ask", TextDelta(text="First this.\n\nDone. Go **on**?"))
    user = await open_board("“Go on?”")
    user.press("r", *"yes, ")
    await user.sees("First this.", "yes,")
    user.press("escape")
    await user.no_longer_sees("First this.")
    user.press("r", *"please", "enter")
    await user.sees("1 working")
    assert await said(core, thread_id, "UserText") == ["Ask", "yes, please"]


async def test_work_is_reviewed_and_landed(open_board, unmerged, project):
    _, tree = await unmerged("Add b", {"b.txt": "the new line\n"})
    user = await open_board("Ready to land")
    user.press("d")
    await user.sees("the new line")
    user.press("q", "m")
    await user.sees("Merge into main")
    user.press("enter", "enter")
    await user.sees("Done", "merged")
    assert (project / "b.txt").read_text() == "the new line\n"
    await user.until(lambda: not tree.root.exists())


async def test_of_several_threads_one_that_cannot_land_stops_no_other(
    open_board, unmerged, project
):
    await unmerged("Add c", {"c.txt": "c\n"})
    _, loser = await unmerged("Other b", {"b.txt": "other\n"})
    await unmerged("Add b", {"b.txt": "b\n"})
    user = await open_board("3 to land", "conflicts with")
    user.press("A", "m")
    await user.sees("Merge 3, in this order")
    user.press("enter")
    await user.sees("Needs you", "conflicts with main", "2 done")
    assert [(project / name).read_text() for name in ("b.txt", "c.txt")] == ["b\n", "c\n"]
    assert loser.read("b.txt") == "other\n"


async def test_archiving_unmerged_work_asks_and_the_worktree_stays_listed(open_app, unmerged, core):
    thread_id, tree = await unmerged("Add b", {"b.txt": "b\n"})
    user = await open_app(PHONE, thread_id=thread_id)
    user.enter("/archive")
    await user.sees("Unmerged work:", "peon/add-b")
    assert not (await core.threads.get(thread_id)).archived
    user.press("enter", "f2")
    await user.sees("Leftover worktrees", "<1 MB · unmerged · archived")
    assert tree.read("b.txt") == "b\n"
    user.press("x", "down", "enter")
    await user.sees("Uncommitted work:")
    user.press("down", "enter")
    await user.sees("Nothing needs you.")
    await user.until(lambda: not tree.root.exists())


async def test_filter_archive_and_open(open_board, threads, core):
    kept = await threads.idle("Keep me")
    gone = [await threads.idle(f"Chore {n}") for n in (1, 2)]
    user = await open_board("3 done")
    user.press("/", *"chore", "enter", "A", "a")
    await user.sees("No thread matches.")
    assert {thread.id for thread in await core.threads.page(archived=True)} == set(gone)
    user.press("escape", "enter")
    await user.is_shown(kept)


async def test_a_thread_that_finishes_behind_the_board_is_unread(open_app, threads, adapter):
    user = await open_app(PHONE, thread_id=(thread_id := await threads.working("Behind")))
    user.press("f2")
    await user.sees("q close")
    adapter.feed(thread_id, adapter.END)
    await user.sees("1 done", "● Behind")
    user.press("q")
    await threads.become(thread_id, lambda thread: not thread.unread)


async def test_the_mouse_answers_and_opens(open_board, threads, adapter):
    other, _ = await threads.idle("Other"), await threads.asking("One")
    user = await open_board(size=(100, 24))
    await user.click("allow")
    await adapter.called("answer")
    await user.click("Other")
    await user.click("Other")
    await user.is_shown(other)


async def test_the_first_screen_tells_the_news_and_typing_starts_a_thread(open_app, threads):
    await threads.asking("Asking")
    await threads.unread("Finished")
    await threads.idle("Seen already")
    user = await open_app(PHONE)
    await user.sees("While you were away", "1 to answer · 1 done", "Run: make test", "f2 opens")
    assert "Seen already" not in user.text()
    user.enter("Something new")
    await user.until(lambda: user.app.pane.thread and user.app.pane.thread.title == "Something new")
