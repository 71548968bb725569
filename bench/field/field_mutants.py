"""A pytest plug-in that runs tests on mutants, each in a forked process. See mutants.py."""

import collections
import dataclasses
import json
import multiprocessing
import sys
import time
import zlib
from collections.abc import Callable
from functools import partial
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from mutation import Library, Site

TESTS_FOR_EACH_SITE = 4
SLOWEST_TEST_SECONDS = 0.5


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--mutants", type=Path, help="the list of mutants that fail a test")
    parser.addoption("--mutants-of", help="the package in which to look for them; without it, they are run again")


def in_child(work: Callable[[], Any], seconds: float) -> tuple[int | None, Any]:
    """The child's id, and the result. That is None if it crashed or took too long."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()))
    child.start()
    sender.close()
    try:
        result = receiver.recv() if receiver.poll(seconds) else None
    except EOFError:
        result = None
    child.join(5 if result is not None else 0)
    child.kill()
    child.join()
    return child.pid, result


def failure(item: pytest.Item) -> str | None:
    reports = runtestprotocol(item, log=False)
    crashes = (getattr(report.longrepr, "reprcrash", None) for report in reports if not report.passed)
    return next((crash.message if crash else "" for crash in crashes), None)


def cover(library: Library, items: list[pytest.Item], seconds: float) -> dict[Site, list[int]]:
    """For each site that only ever copies arrays, the quick tests that reach it and pass."""
    reached: set[Site] = set()
    others: set[Site] = set()

    def listen(site: Site, value: object) -> None:
        is_array = any(kind.__name__ in ("ndarray", "Tensor") for kind in type(value).__mro__)
        (reached if is_array else others).add(site)

    library.probe(listen)
    tests = collections.defaultdict(list)
    end = time.monotonic() + seconds
    for number in sorted(range(len(items)), key=lambda number: zlib.crc32(items[number].nodeid.encode())):
        reached.clear()
        started = time.monotonic()
        if started > end:
            break
        if failure(items[number]) is None and time.monotonic() - started < SLOWEST_TEST_SECONDS:
            for site in reached:
                tests[site].append(number)
    return {site: numbers[:TESTS_FOR_EACH_SITE] for site, numbers in tests.items() if site not in others}


def first_wrong(library: Library, site: Site, items: list[pytest.Item]) -> str:
    """The first test that gets a wrong value. An exception of another kind needs no debugger."""
    library.mutate(site, is_control=False)
    return next((item.nodeid for item in items if (failure(item) or "").lower().startswith("assert")), "")


def control_passes(library: Library, site: Site, item: pytest.Item) -> bool:
    library.mutate(site, is_control=True)
    return failure(item) is None


def find_mutants(library: Library, items: list[pytest.Item], seconds: float) -> list[dict[str, Any]]:
    _, tests = in_child(lambda: cover(library, items, seconds), seconds + 300)
    mutants = []
    for site, numbers in tests.items():
        _, test = in_child(partial(first_wrong, library, site, [items[number] for number in numbers]), 5)
        if test:
            mutants.append({"site": dataclasses.asdict(site), "test": test})
    return mutants


def folders_of(package: str) -> tuple[str, ...]:
    modules = (sys.modules.get(name) for name, owners in packages_distributions().items() if package in owners)
    return tuple(f"{folder}/" for module in modules for folder in getattr(module, "__path__", ()))


def pytest_runtestloop(session: pytest.Session) -> bool:
    options = session.config.option
    if options.mutants_of:
        mutants = find_mutants(Library(folders_of(options.mutants_of)), session.items, options.field_seconds)
    else:
        mutants = json.loads(options.mutants.read_text())
        library = Library(tuple(mutant["site"]["file"] for mutant in mutants))
        items = {item.nodeid: item for item in session.items}
        for mutant in mutants:
            site, item = Site(**mutant["site"]), items[mutant["test"]]
            mutant["control_pid"], passes = in_child(partial(control_passes, library, site, item), 30)
            mutant["pid"], fails = in_child(partial(first_wrong, library, site, [item]), 30)
            mutant["failed"] = bool(passes and fails)
    options.mutants.write_text(json.dumps(mutants, indent=1))
    return True
