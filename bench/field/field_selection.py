"""A pytest plug-in that spreads a limited time over a whole suite. It chooses among the tests and changes none."""

import collections
import json
import time
import zlib
from pathlib import Path

import pytest

VARIANTS = 2


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--field-seconds", type=float, default=float("inf"), help="begin no test after this long")
    parser.addoption("--field-tests", type=int, help="run only this many")
    parser.addoption("--field-log", type=Path, help="where to write the outcomes and the time")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Selection(config))


class Selection:
    def __init__(self, config: pytest.Config) -> None:
        self.options = config.option
        self.outcomes: dict[str, str] = {}
        self.started = 0.0

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Two variants of each function. Classes stay together, so that their set-up runs once, in a fixed shuffle."""
        seen: collections.Counter[str] = collections.Counter()
        chosen = []
        for item in sorted(items, key=lambda item: zlib.crc32(item.nodeid.encode())):
            function = item.nodeid.partition("[")[0]
            seen[function] += 1
            if seen[function] <= VARIANTS and not item.get_closest_marker("slow"):
                chosen.append(item)
        place = {item: number for number, item in enumerate(items)}
        chosen.sort(
            key=lambda item: (
                zlib.crc32("::".join(item.nodeid.partition("[")[0].split("::")[:2]).encode()),
                place[item],
            )
        )
        items[:] = chosen[: self.options.field_tests]

    def pytest_collection_finish(self) -> None:
        self.started = time.monotonic()

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        if time.monotonic() - self.started > self.options.field_seconds:
            item.session.shouldstop = "the time is up"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.outcomes.get(report.nodeid, "passed") == "passed":
            self.outcomes[report.nodeid] = report.outcome

    def pytest_sessionfinish(self) -> None:
        log = {"outcomes": self.outcomes, "seconds": time.monotonic() - self.started}
        self.options.field_log.write_text(json.dumps(log))
