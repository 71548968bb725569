"""Findings name the GoogleTest or Catch2 test in which they happened."""

import subprocess

import pytest

SHIFT = """
#include <stridescope/core.h>
#define SHIFT() do { \\
    SS_AUTO struct ss_tensor *row = ss_zeros(SS_FLOAT32, SS_DIMS(4)); \\
    SS_AUTO struct ss_tensor *older = ss_slice(row, 0, 0, -1, 1); \\
    SS_AUTO struct ss_tensor *newer = ss_slice(row, 0, 1, SS_END, 1); \\
    ss_copy(newer, older); } while (0)
static struct Outside {
    Outside() { SHIFT(); }
    ~Outside() { SHIFT(); }
} outside;
"""
GOOGLETEST = """
#include <gtest/gtest.h>
TEST(Ring_Buffer, Shifts) { SHIFT(); }
TEST(Ring_Buffer, IsQuiet) { EXPECT_TRUE(true); }
struct Sizes : testing::TestWithParam<int> {};
TEST_P(Sizes, HaveANameThatIsTooLongForAShortString) { if (GetParam()) SHIFT(); }
INSTANTIATE_TEST_SUITE_P(Small, Sizes, testing::Values(0, 1));
"""
CATCH2 = """
#define CATCH_CONFIG_MAIN
#define CATCH_CONFIG_DISABLE_MATCHERS
#include <catch2/catch.hpp>
TEST_CASE("shifts") { SHIFT(); }
TEST_CASE("is quiet") { REQUIRE(true); }
TEST_CASE("shifts after an assertion, in a section", "[ring]") { CHECK(1); SECTION("inner") { SHIFT(); } }
"""
FRAMEWORKS = {
    "googletest": (GOOGLETEST, ["-lgtest_main", "-lgtest"]),
    "catch2": (CATCH2, []),
}
NAMES = {
    "googletest": ["Ring_Buffer.Shifts", "Small/Sizes.HaveANameThatIsTooLongForAShortString/1"],
    "catch2": ["shifts", "shifts after an assertion, in a section"],
}


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_names(trace, core_flags, tmp_path, framework):
    source, libraries = FRAMEWORKS[framework]
    (tmp_path / "tests.cpp").write_text(SHIFT + source)
    subprocess.run(["c++", "-g1", "tests.cpp", "-o", "tests", *libraries, *core_flags], cwd=tmp_path, check=True)
    findings = sorted(
        trace("env", "-u", "PYTEST_CURRENT_TEST", "./tests").findings, key=lambda finding: finding["location"]["line"]
    )
    assert [finding.get("tests", []) for finding in findings] == [[], [], *([name] for name in NAMES[framework])]
