from peon_tui.domain.diff import DiffLine
from tests.git.repos import LINES


async def test_lines_carry_their_numbers_on_both_sides(repo, worker):
    async with worker.turn():
        repo.write({"a.txt": LINES.replace("line 40\n", "@@ -1 +1 @@\r\ndiff --git x")})
    [file] = (await worker.diff()).files
    [hunk] = file.hunks
    assert list(hunk.lines)[2:] == [
        DiffLine("context", "line 39", 39, 39),
        DiffLine("removed", "line 40", 40, None),
        DiffLine("added", "@@ -1 +1 @@\r", None, 40),
        DiffLine("added", "diff --git x", None, 41),
    ]
    assert list(hunk.lines.notes) == [len(hunk.lines) - 1]


async def test_every_kind_of_change_gets_its_own_hunks(repo, worker):
    async with worker.turn():
        (repo.root / "a.txt").chmod(0o755)
        (repo.root / "b.txt").unlink()
        (repo.root / "b.txt").symlink_to("a.txt")
        repo.write({"c.bin": b"\0", "empty": "", "latin": b"caf\xe9\n"})
    diff = await worker.diff()
    assert {
        file.change.path: [line.text for hunk in file.hunks for line in hunk.lines]
        for file in diff.files
    } == {"a.txt": [], "b.txt": ["b", "a.txt"], "c.bin": [], "empty": [], "latin": ["caf\ufffd"]}
    assert (diff.added, diff.removed) == (2, 1)


async def test_reverting_each_hunk_from_the_last_gives_the_old_file(repo, worker):
    old = LINES.replace("line 20\n", "carriage\rreturn\n").encode()
    new = b"first\n" + old.replace(b"line 22\n", b"").removesuffix(b"\n")
    repo.write({"a.txt": old})
    async with worker.turn():
        repo.write({"a.txt": new})
    [file] = (await worker.diff()).files
    assert len(file.hunks) == 3
    for hunk in reversed(file.hunks):
        new = hunk.reverted(old, new)
    assert new == old
