"""Each test's name begins with the outcome that it must have under --stridescope."""

import multiprocessing
import os
import subprocess
import sys
import threading
import unittest
from unittest import mock

import pytest
from core_ctypes import apart, copy, overlapping

CHILD = [sys.executable, "-c", "from core_ctypes import *; copy(*overlapping())"]


def shift():
    copy(*overlapping())


@pytest.fixture
def bad_setup():
    shift()


@pytest.fixture
def bad_teardown():
    yield
    shift()


@pytest.fixture
def skipping():
    shift()
    pytest.skip("too late")


@pytest.fixture(scope="module")
def pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield pool


def test_passed_first():
    copy(*apart())


@pytest.mark.stridescope_allow("overlap", reason="it is the point")
def test_passed_allowed_before_the_line_fails():
    shift()


@pytest.mark.parametrize("name", [*range(25), "with space (call)", "x" * 3000], ids=str)
def test_failed_each_time(name):
    shift()


def test_passed_between():
    copy(*apart())


@pytest.mark.stridescope_allow("swap", "Overlap")
def test_passed_allowed_with_children():
    shift()
    subprocess.run(CHILD, check=True)


@pytest.mark.stridescope_allow("swap")
def test_failed_another_rule_allowed():
    shift()


@pytest.mark.stridescope_allow("overlop")
def test_error_unknown_rule():
    pass


@pytest.mark.stridescope_allow
def test_error_no_rule():
    pass


def test_failed_setup(bad_setup):
    pass


def test_failed_teardown(bad_teardown):
    pass


def test_failed_skipped_in_setup(skipping):
    pass


def test_failed_with_its_own_assertion():
    shift()
    raise AssertionError("its own words")


@pytest.mark.xfail
def test_failed_though_expected_to():
    shift()
    raise ValueError


def test_failed_thread():
    thread = threading.Thread(target=shift)
    thread.start()
    thread.join()


def test_failed_child():
    subprocess.run(CHILD, check=True)


def test_failed_grandchild_with_another_environment():
    environment = {name: os.environ[name] for name in ("PYTHONPATH", "CORE_LIBRARY")}
    subprocess.run(["/bin/sh", "-c", '"$@"; sleep 0.3', "sh", *CHILD], env=environment, check=True)


def test_failed_fork():
    child = multiprocessing.get_context("fork").Process(target=shift)
    child.start()
    child.join()


def test_passed_starting_a_pool(pool):
    pool.apply(os.getpid)


def test_failed_in_a_pool_of_an_earlier_test(pool):
    pool.apply(shift)


def test_failed_without_environment():
    with mock.patch.dict(os.environ, clear=True):
        shift()


class TestCase(unittest.TestCase):
    def tearDown(self):
        shift()

    def test_failed_unittest_teardown(self):
        pass


@pytest.mark.skip
def test_skipped():
    shift()


def test_passed_last():
    copy(*apart())
