"""What pytest loads in every run: the options and the marker. The rest is imported only if an option asks for it."""

from __future__ import annotations

from collections.abc import Iterator

import pytest

OLDEST_PYTEST = 7

# Each is the option of that name of `stridescope run`.
OPTIONS = {
    "json": ("FILE", "write the JSON result"),
    "html": ("FILE", "write the HTML report"),
    "sarif": ("FILE", "write SARIF for code scanning"),
    "junit": ("FILE", "write the findings as JUnit XML"),
    "write-suppressions": ("FILE", "write a suppression for each open finding"),
    "write-baseline": ("FILE", "make or refresh a baseline"),
    "fail-on": ("LEVEL", "the lowest level that fails a test: error (default), warning, note or never"),
    "baseline": ("FILE", "accept the findings of this JSON result"),
    "suppressions": ("FILE", "accept the findings that this file describes"),
    "settings": ("FILE", "read options from here, not from stridescope.conf"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("stridescope", "aliasing checks (each option implies --stridescope)")
    group.addoption("--stridescope", action="store_true", help="fail tests that write unsafely through shared memory")
    for name, (metavar, text) in OPTIONS.items():
        group.addoption(f"--stridescope-{name}", dest=f"stridescope-{name}", metavar=metavar, help=text)


def _run_options(namespace: object) -> list[str] | None:
    """The options for `stridescope run`, or None if nothing is to be checked."""
    given = vars(namespace)
    options = [f"--{name}={value}" for name in OPTIONS if (value := given.get(f"stridescope-{name}")) is not None]
    runs_no_test = ("help", "version", "markers", "collectonly", "showfixtures", "show_fixtures_per_test", "setupplan")
    if not (options or given.get("stridescope")) or any(map(given.get, runs_no_test)):
        return None
    if getattr(pytest, "version_tuple", (0,))[0] < OLDEST_PYTEST:
        raise pytest.UsageError(
            f"--stridescope needs pytest {OLDEST_PYTEST} or later, and this is {pytest.__version__}. "
            "Upgrade it, or check the whole suite with `stridescope run -- pytest`."
        )
    return options


# Before output is captured and before any conftest.py is imported.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    if (options := _run_options(early_config.known_args_namespace)) is not None:
        from stridescope._pytest_launch import restart_traced

        restart_traced(early_config, options)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    if (options := _run_options(config.option)) is None:
        return None
    from stridescope._pytest_launch import run_traced

    return run_traced(config, options)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "stridescope_allow(*rules, reason=''): accept findings of these stridescope rules in this test"
    )
    if _run_options(config.option) is not None:
        from stridescope._pytest_gate import Gate

        config.pluginmanager.register(Gate(config), "stridescope-gate")
