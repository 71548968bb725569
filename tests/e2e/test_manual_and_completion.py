"""The installed manual and completions name what --help names."""

import os
import re
import subprocess

import pytest

# compopt works only while a terminal completes.
BASH = """
source /usr/share/bash-completion/bash_completion
compopt() { :; }
source "$COMPLETION"
COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
_stridescope
printf '%s\\n' "${COMPREPLY[@]}"
"""
# Prints what the completion hands to zsh's own helpers.
ZSH = """
setopt extendedglob
_describe() { print -rl -- ${(P)2} }
_arguments() { print -rl -- $@ }
words=(stridescope $@ '') CURRENT=$(($# + 2))
autoload -U _stridescope
_stridescope
"""


@pytest.fixture
def shell(prefix, tmp_path):
    environment = os.environ | {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "COMPLETION": str(prefix / "share/bash-completion/completions/stridescope"),
        "FPATH": str(prefix / "share/zsh/site-functions"),
    }
    return lambda *command: subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)


@pytest.fixture
def options(shell):
    """The long options of each command."""
    commands = re.findall(r"^  ([a-z]+)  ", shell("stridescope", "--help"), re.MULTILINE)
    assert "run" in commands
    pattern = re.compile(r"^ {2,6}(?:-., )?(--[a-z-]+)", re.MULTILINE)
    return {command: set(pattern.findall(shell("stridescope", command, "--help"))) for command in commands}


@pytest.fixture
def complete(shell):
    def run(line):
        words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
        return set(shell("bash", "-c", BASH, "bash", line, *words).split())

    return run


def test_the_manual_has_every_command_and_option_and_no_other(prefix, options):
    page = prefix / "share/man/man1/stridescope.1"
    subprocess.run(["mandoc", "-Tlint", "-Wwarning", page], check=True)
    parts = re.split(r"^\.S[SH] (.*)\n", page.read_text().replace("\\-", "-"), flags=re.MULTILINE)
    sections = {
        title: set(re.findall(r"^\.TP\n\.BI? (--[a-z-]+)", text, re.MULTILINE))
        for title, text in zip(parts[1::2], parts[2::2], strict=True)
    }
    documented = {
        title: names | sections["OPTIONS OF EVERY COMMAND"] for title, names in sections.items() if title.islower()
    }
    for command in "run", "report":
        documented[command] |= sections["OPTIONS OF RUN AND REPORT"]
    assert documented == options, "update cli/stridescope.1"


def test_bash_completes_every_command_and_option(complete, options):
    assert complete("stridescope ") == options.keys()
    for command, names in options.items():
        assert {word.rstrip("=") for word in complete(f"stridescope {command} --")} == names


def test_bash_completes_values_and_the_traced_command(complete, tmp_path):
    (tmp_path / "base.json").touch()
    (tmp_path / "basement").mkdir()
    assert complete("stridescope run --fail-on ") == {"error", "warning", "note", "never"}
    assert complete("stridescope run --color=a") == {"auto", "always"}
    assert complete("stridescope run --baseline=base") == {"base.json", "basement"}
    assert complete("stridescope run --root base") == {"basement"}
    assert complete("stridescope report --all base") == {"base.json", "basement"}
    assert complete("stridescope run --json a.json --html=b.html --halt stridesc") == {"stridescope"}
    assert complete("stridescope doctor -- stridescope pre") == {"preload"}


def test_zsh_completes_every_command_and_option(shell, options):
    assert {line.split(":")[0] for line in shell("zsh", "-fc", ZSH).splitlines()} == options.keys()
    for command, names in options.items():
        assert set(re.findall(r"^\*(--[a-z-]+)", shell("zsh", "-fc", ZSH, "zsh", command), re.MULTILINE)) == names
