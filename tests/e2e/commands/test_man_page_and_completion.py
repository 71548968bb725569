"""The installed man page and completions name what --help names."""

import os
import pty
import re
import select
import subprocess

import pytest
from conftest import TIMEOUT_SECONDS

# compopt works only while a terminal completes.
BASH = """
source /usr/share/bash-completion/bash_completion
compopt() { :; }
source "$COMPLETION"
COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
_stridescope
printf '%s\\n' "${COMPREPLY[@]}"
"""
# Tab inserts every match, and Ctrl-T prints the line and clears it.
ZSHRC = """
fpath=($ZSH_FUNCTIONS $fpath)
autoload -U compinit && compinit -uD
insert-all() { _main_complete; compstate[insert]=all }
show() { print -r -- "<<$BUFFER>>"; BUFFER= }
zle -C insert-all complete-word insert-all
zle -N show
zle -N zle-line-init show
bindkey -e '^I' insert-all '^T' show
"""


@pytest.fixture
def environment(prefix):
    return os.environ | {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "COMPLETION": str(prefix / "share/bash-completion/completions/stridescope"),
        "ZSH_FUNCTIONS": str(prefix / "share/zsh/site-functions"),
    }


@pytest.fixture
def shell(environment, tmp_path):
    return lambda *command: subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)


@pytest.fixture
def options(shell):
    """The long options of each command."""
    commands = re.findall(r"^  ([a-z]+)  ", shell("stridescope", "--help"), re.MULTILINE)
    assert "run" in commands
    pattern = re.compile(r"^ {2,6}(?:-., )?(--[a-z-]+)", re.MULTILINE)
    return {command: set(pattern.findall(shell("stridescope", command, "--help"))) for command in commands}


@pytest.fixture
def bash(shell):
    def matches(line):
        words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
        return set(shell("bash", "-c", BASH, "bash", line, *words).split())

    return matches


@pytest.fixture
def zsh(environment, tmp_path):
    """Types into an interactive zsh on a terminal."""
    (tmp_path / ".zshrc").write_text(ZSHRC)
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", "zsh", "--no-globalrcs", "-i"],
        **dict.fromkeys(["stdin", "stdout", "stderr"], terminal),
        env=environment | {"ZDOTDIR": str(tmp_path), "TERM": "dumb"},
        cwd=tmp_path,
    )
    os.close(terminal)

    def shown_line():
        screen = b""
        while not (shown := re.search(rb"<<(.*)>>", screen)):
            assert select.select([keyboard], [], [], TIMEOUT_SECONDS)[0], screen
            screen += os.read(keyboard, 1 << 16)
        return shown[1].decode()

    def matches(line):
        os.write(keyboard, f"{line}\t\x14".encode())
        inserted = shown_line()[line.rindex(" ") :].split()
        return {re.sub(r"^--[a-z-]+=(?=.)", "", word).rstrip("/") for word in inserted}

    shown_line()
    yield matches
    process.kill()
    process.wait()
    os.close(keyboard)


@pytest.fixture(params=["bash", "zsh"])
def complete(request):
    """complete(line) gives the words that the shell offers at its end."""
    return request.getfixturevalue(request.param)


def test_the_man_page_has_every_command_and_option_and_no_other(prefix, options):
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


def test_completion_of_every_command_and_option(complete, options):
    assert complete("stridescope ") == options.keys()
    for command, names in options.items():
        assert {word.rstrip("=") for word in complete(f"stridescope {command} --")} == names


def test_completion_of_values_and_the_traced_command(complete, tmp_path):
    (tmp_path / "base.json").touch()
    (tmp_path / "basement").mkdir()
    assert complete("stridescope run --fail-on ") == {"error", "warning", "note", "never"}
    assert complete("stridescope run --color=a") == {"auto", "always"}
    assert complete("stridescope run --baseline=base") == {"base.json", "basement"}
    assert complete("stridescope run --root base") == {"basement"}
    assert complete("stridescope report --all base") == {"base.json", "basement"}
    assert complete("stridescope run --json a.json --html=b.html --halt stridesc") == {"stridescope"}
    assert complete("stridescope doctor -- stridescope pre") == {"preload"}
    assert complete("stridescope run -- stridescope run --hal") == {"--halt"}
    assert complete("stridescope --vers") == {"--version"}
