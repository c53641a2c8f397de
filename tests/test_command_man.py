"""The man page under groff, and the completions in their shells."""

import os
import pty
import re
import select
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import execute, nnweld, require_tool
from support.tools import TIMEOUT_SECONDS


def commands() -> list[str]:
    listing = nnweld("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def options_of(command: str) -> list[tuple[str, str, str]]:
    """Each option's spelling, the rest of its label, and its help."""
    pattern = r"^  (?:-h, )?(-[-\w]+)( \S+)?  +(.*)"
    return re.findall(pattern, nnweld(command, "--help").stdout, re.MULTILINE)


def test_the_man_page_is_clean_and_says_all_that_help_does(tmp_path: Path) -> None:
    page = tmp_path / "nnweld.1"
    page.write_text(nnweld("man").stdout)
    result = execute(require_tool("groff"), "-man", "-ww", "-Tascii", "-P-cbou", page)
    assert result.stderr == ""
    text = " ".join(result.stdout.split())
    for command in commands():
        assert f"nnweld {command} " in text
        assert len(options_of(command)) >= 2
        for spelling, value, explanation in options_of(command):
            assert f"{spelling}{value} {explanation}." in text
    assert text.count("--threads N") == 1
    assert "One of native (default), " in text


# What starts each shell with its script, so that Escape and * puts all the matches on the line.
SHELLS = {
    "bash": ("bash --norc -i", "source ../_nnweld"),
    "zsh": (
        "zsh -fi",
        "fpath=(${PWD:h} $fpath); autoload compinit; compinit -uD; bindkey -e; "
        "zstyle ':completion:*' completer _all_matches _complete; "
        "zstyle ':completion:*' insert true; bindkey '\\e*' complete-word",
    ),
}


@contextmanager
def typing_into(shell: str, folder: Path) -> Iterator[Callable[[str], set[str]]]:
    """Gives a function from the start of a command line to the matches for its last word."""
    if shell == "fish":
        script = "source ../_nnweld; complete -C $argv[1]"
        yield lambda line: {
            match.partition("\t")[0]
            for match in execute("fish", "-N", "-c", script, line, cwd=folder).stdout.splitlines()
        }
        return
    start, setup = SHELLS[shell]
    ours, theirs = pty.openpty()
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen(start.split(), cwd=folder, start_new_session=True, **ends)

    def complete(line: str) -> set[str]:
        os.write(ours, f"{line}\x1b*\n".encode())
        printed = ""
        while not (found := re.search(r"<<(.*)>>\r", printed)):
            assert select.select([ours], [], [], TIMEOUT_SECONDS)[0], printed
            printed += os.read(ours, 4096).decode()
        return set(found[1].split()[len(line.split(" ")) - 2 :])

    try:
        os.write(ours, f"""{setup}; nnweld() {{ echo "<""<$*>"">"; }}\n""".encode())
        yield complete
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, shell: str) -> None:
    require_tool(shell)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "_nnweld").write_text(nnweld("completion", shell).stdout)
    folder = tmp_path / "work"
    (folder / "more").mkdir(parents=True)
    (folder / "model.onnx").touch()
    with typing_into(shell, folder) as complete:
        assert complete("nnweld ") == set(commands())
        for command in commands():
            named = {option for option, _, _ in options_of(command) if option.startswith("--")}
            assert complete(f"nnweld {command} --") == named
        for line, matches in {
            "compile m.onnx --target cortex-": "cortex-m4 cortex-m55",
            "compile m.onnx --weights ": "embed file",
            "compile m.onnx --weights=f": "--weights=file",
            "compile m.onnx -O": "-O0",
            "compile m.onnx -o mo": "more",
            "compile m.onnx --params mod": "model.onnx",
            "run mod": "model.onnx",
            "operators caf": "caffe caffe2",
            "completion ": "bash zsh fish",
        }.items():
            assert {match.rstrip("/") for match in complete(f"nnweld {line}")} == {*matches.split()}


@pytest.mark.parametrize("operands", [[], ["csh"]])
def test_completion_needs_a_known_shell(operands: list[str]) -> None:
    assert "bash, zsh and fish" in nnweld("completion", *operands, status=2).stderr
