import json

from tests.past import PastConversation


def test_conversations_are_imported_once_and_can_be_found(untrusting_peon, home, project):
    peon = untrusting_peon
    PastConversation(home, project).turn("Find the walrus")

    assert peon("import", "--agent", "codex").stdout == "Found no conversations to import.\n"
    assert peon("import").stdout == "Imported 1 conversation.\n"
    assert peon("import").stdout == "There is nothing new to import.\n"

    [thread] = peon.json("threads", "--json")
    assert (thread["title"], thread["status"]) == ("Find the walrus", "idle")
    assert {hit["thread_id"] for hit in peon.json("search", "walrus", "--json")} == {thread["id"]}


def test_a_damaged_file_is_named_and_the_others_are_imported(untrusting_peon, home, project):
    damaged = PastConversation(home, project).turn("one").record("assistant", [{}])
    PastConversation(home, project).turn("two")

    done = untrusting_peon("import")
    again = untrusting_peon("import", "--json")

    assert (done.returncode, done.stdout) == (
        1,
        "Imported 1 conversation. Could not read 1 file.\n",
    )
    assert f"{damaged.file} cannot be read: line 3" in done.stderr
    results = [json.loads(line)["result"] for line in again.stdout.splitlines()]
    assert sorted(results) == ["damaged", "unchanged"]


def test_an_agent_whose_history_cannot_be_read_is_a_usage_error(untrusting_peon):
    done = untrusting_peon("import", "--agent", "gemini")

    assert done.returncode == 2
    assert "Choose one of: claude, codex, scripted." in done.stderr
