"""Follows a page of the manual as its reader would: takes its fenced blocks one by one, and runs them in a project."""

import re
import subprocess
from dataclasses import dataclass
from textwrap import dedent

from conftest import ROOT, TIMEOUT_SECONDS

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^( *)(```+|~~~+)(\w*).*\n((?:.*\n)*?)\1\2$", re.MULTILINE)
# A reader types the next command even if one exits with 66.
RECORD_FAILURES = "trap 'echo $? >> .failures' ERR\n"


@dataclass
class Block:
    line: int
    language: str
    text: str


def blocks_of(text):
    return [
        Block(text.count("\n", 0, match.start()) + 1, match[3], dedent(match[4])) for match in FENCED.finditer(text)
    ]


class Page:
    """`folder` is the reader's working directory. `unread` holds the blocks that have not been taken."""

    def __init__(self, path, folder, environment):
        self.folder, self.environment = folder, environment
        self.unread = blocks_of(path.read_text())

    def take(self, words):
        """The text of the first unread block that has these words."""
        block = next((block for block in self.unread if words in block.text), None)
        assert block, f"no unread block has {words!r}"
        self.unread.remove(block)
        return block.text

    def take_all(self, language):
        taken = [block.text for block in self.unread if block.language == language]
        self.unread = [block for block in self.unread if block.language != language]
        return taken

    def leave(self, words, *, to):
        """Accounts for a block that is not run here. `to` is the test that does the same, or else the reason."""
        self.take(words)
        file, _, test = to.partition("::")
        assert not test or f"def {test}(" in next(ROOT.glob(f"tests/e2e/*/{file}")).read_text()

    def save(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def shell(self, script, *failures, input=""):
        """Runs every command, and returns all output. `failures` are the statuses other than 0, in order."""
        self.save(".failures", "")
        done = subprocess.run(
            ["bash", "-c", RECORD_FAILURES + script],
            cwd=self.folder,
            env=self.environment,
            input=input,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        assert tuple(map(int, self.read(".failures").split())) == failures, f"{script}\n{done.stdout}"
        assert done.returncode in (0, *failures[-1:]), f"{script}\n{done.stdout}"
        return done.stdout.replace("\N{NO-BREAK SPACE}", " ")

    def run(self, words, *failures, **more):
        return self.shell(self.take(words), *failures, **more)

    def replay_consoles(self):
        """After each `$ command` stands exactly what it prints."""
        for text in self.take_all("console"):
            before, *sessions = re.split(r"^\$ ", text, flags=re.MULTILINE)
            assert not before
            for command, _, shown in (session.partition("\n") for session in sessions):
                assert self.shell(f"{{ {command}\n}} || true") == shown
