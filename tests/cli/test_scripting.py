"""What the screen can do to a thread, done from a script."""


def test_a_thread_is_titled_forked_rewound_and_archived(peon, project, tmp_path):
    (project / ".peon/prompts").mkdir(parents=True)
    (project / ".peon/prompts/greet.md").write_text("say Hello $ARGUMENTS")
    done = peon("run", "--title", "Mine", "--project", project, "/greet you", cwd=tmp_path)
    assert done.stdout == "Hello you\n"
    thread = peon.thread()
    assert (thread["title"], thread["cwd"]) == ("Mine", str(project))

    fork = peon("fork", thread["id"], "--worktree").stdout.strip()
    folder = peon("path", fork).stdout
    done = peon("exec", fork, "pwd; test $PEON_PORT -gt 4000 && exit 7")
    assert (done.stdout, done.returncode) == (folder, 7)
    assert folder != f"{project}\n"

    assert "Add --yes" in peon("rewind", thread["id"], "--turn", 1).stderr
    assert peon("rewind", thread["id"], "--turn", 1, "--yes").returncode == 0
    assert peon.messages(thread["id"], "assistant") == []

    assert "Its worktree stays" in peon("archive", fork).stdout
    assert [each["id"] for each in peon.json("threads", "--json")] == [thread["id"]]
    assert fork in peon("search", "--words", "you hello").stdout
