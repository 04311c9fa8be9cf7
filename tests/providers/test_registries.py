from peon_tui.providers.sandbox.registries import registry_hosts


def program(folder, name, answer):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\necho '{answer}'\n")
    (folder / name).chmod(0o755)


def test_the_package_managers_name_their_registries(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    of_pip = set(registry_hosts())
    program(tmp_path, "npm", "https://me:secret@js.example.com/mirror/")
    program(tmp_path, "go", "https://go.example.com,https://10.0.0.1,direct")
    program(tmp_path, "gem", "https://ruby.example.com:8443/")
    monkeypatch.setenv("PATH", str(tmp_path))

    assert len(of_pip) == 2, "pip no longer names its index and the host of its files"
    assert set(registry_hosts()) == of_pip | {"js.example.com", "go.example.com"}


def test_a_program_that_an_agent_could_have_written_is_not_asked(tmp_path, monkeypatch):
    program(tmp_path / "project/bin", "npm", "https://js.example.com/")
    monkeypatch.setenv("PATH", str(tmp_path / "project/bin"))

    assert "js.example.com" in registry_hosts()
    assert "js.example.com" not in registry_hosts(tmp_path.resolve() / "project")
