"""Fails each test for what the analyzer says that it caused. cli/session/runners.h describes the conversation."""

import os
import socket
from collections.abc import Generator
from json import dumps, loads
from typing import Any

import pytest
from _pytest import runner

from stridescope._pytest_launch import LIVE_VARIABLE

PACKET_BYTES = 1 << 17
LONGEST_TEXT = 2000
NO_VERDICT = 69


def _connect() -> socket.socket:
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    connection.settimeout(None)
    try:
        # The folder's own path may be too long for a socket's address.
        folder = os.open(os.environ[LIVE_VARIABLE], os.O_PATH)
        connection.connect(f"/proc/self/fd/{folder}/tests")
        os.close(folder)
    except OSError as error:
        connection.close()
        raise pytest.UsageError(f"cannot reach stridescope in {os.environ[LIVE_VARIABLE]}: {error.strerror}") from None
    return connection


def _text(value: object) -> str:
    """As pytest puts a test's name into the environment, from which the tracer takes it."""
    return str(value)[:LONGEST_TEXT].replace("\0", "(null)").encode(errors="replace").decode()


def _fail(item: pytest.Item, report: pytest.TestReport, text: str) -> None:
    """Makes the findings the report's failure, and keeps whatever else went wrong.

    pytest repeats a failure's message in its short summary, so that holds only the findings' first lines.
    """
    headings = "\n".join(line for line in text.splitlines() if line[:1].strip())
    failure: Any = report.longrepr
    if report.failed and getattr(failure, "reprcrash", None) and hasattr(failure, "addsection"):
        failure.reprcrash.message = f"{headings}\n{failure.reprcrash.message}"
        failure.addsection("stridescope", text)
        return
    whole = f"{text}\n\n{failure}" if report.failed else text
    call = pytest.CallInfo.from_call(lambda: pytest.fail(whole, pytrace=False), "call")
    report.longrepr = failure = pytest.TestReport.from_item_and_call(item, call).longrepr
    if getattr(failure, "reprcrash", None):
        failure.reprcrash.message = headings
    report.outcome, report.when = "failed", "call"
    vars(report).pop("wasxfail", None)


class Gate:
    def __init__(self, config: pytest.Config) -> None:
        self._connection = _connect()
        self._report: pytest.TestReport | None = None
        config.add_cleanup(self._connection.close)

    def _ask(self, **question: object) -> dict[str, str]:
        try:
            self._connection.send(dumps(question).encode(), socket.MSG_NOSIGNAL)
            return loads(self._connection.recv(PACKET_BYTES))
        except (OSError, ValueError):
            pytest.exit("stridescope's analyzer has gone, so tests cannot be checked", NO_VERDICT)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        markers = list(item.iter_markers("stridescope_allow"))
        if any(not marker.args or marker.kwargs.keys() - {"reason"} for marker in markers):
            pytest.fail('write the marker as stridescope_allow("RULE", ..., reason="...")', pytrace=False)
        reply = self._ask(
            begin=_text(item.nodeid),
            allow=[_text(rule) for marker in markers for rule in marker.args],
            reason=_text("; ".join(str(marker.kwargs["reason"]) for marker in markers if "reason" in marker.kwargs)),
        )
        if "error" in reply:
            pytest.fail(f"stridescope_allow: {reply['error']}", pytrace=False)

    # Outermost, so that xfail and the like have had their say.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.when != "teardown":
            self._report = report
        elif failure := self._ask(end=True)["failure"]:
            _fail(item, self._report or report, failure)

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        """Holds a test's reports back until its teardown is over, whose findings would otherwise be errors."""
        manager = item.config.pluginmanager
        done = [
            hook.plugin
            for hook in manager.hook.pytest_runtest_protocol.get_hookimpls()
            if hook.hookwrapper or getattr(hook, "wrapper", False) or hook.tryfirst or hook.plugin in (self, runner)
        ]
        # Plug-ins that repeat or fork tests hold the reports back themselves.
        if manager.subset_hook_caller("pytest_runtest_protocol", done)(item=item, nextitem=nextitem):
            return True
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        for report in runner.runtestprotocol(item, log=False, nextitem=nextitem):
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True
