"""`stridescope overlap`, as a user calls it."""

import subprocess

import pytest

HARD = "0:8:10,28,22,52,23:101626968,45407944,22944016,35034248,68921032"
LINES = [
    "even and odd\tpair\t0:4:5:8\t4:4:5:8\tdisjoint",
    "mislabelled\tpair\t0:4:5:8\t5:4:5:8\tdisjoint",
    "unlabelled\tself\t0:4:3,2:4,4\t-",
    f"hard\tself\t{HARD}\t-",
]
ANSWERS = "disjoint\noverlap\noverlap\ndisjoint\n"


@pytest.fixture
def overlap(stridescope):
    def run(*arguments, input="", stdout=subprocess.PIPE):
        command = [stridescope, "overlap", *arguments]
        return subprocess.run(command, input=input, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)

    return run


@pytest.mark.parametrize(
    ("views", "witness"),
    [
        (
            ["4:4:2,3:16,4", "0:4:2,3:16,4"],
            "element [0, 0] of the first view and element [0, 1] of the second share byte 4",
        ),
        (["-8:4:3:4", "-1:1::"], "element [1] of the first view and element [] of the second share byte -1"),
        (["0:4:3,2:4,4"], "element [0, 1] and element [1, 0] share byte 4"),
        (["0:4:2,3:0,4"], "element [0, 0] and element [1, 0] share byte 0"),
    ],
)
def test_an_overlap_comes_with_its_witness(overlap, views, witness):
    result = overlap(*views)
    assert (result.returncode, result.stdout) == (0, f"overlap\n{witness}\n")


@pytest.mark.parametrize("views", [["0:4:5:8", "4:4:5:8"], ["0:4:2,3:12,4"], ["0:4:0:0", "0:4::"], [HARD]])
def test_disjoint(overlap, views):
    result = overlap(*views)
    assert (result.returncode, result.stdout) == (0, "disjoint\n")


def test_the_work_limit_gives_no_verdict(overlap):
    single = overlap("--work", "3", HARD)
    assert (single.returncode, single.stdout) == (69, "undecided\n")
    batch = overlap("--work", "3", "--batch", "-", input="\n".join(reversed(LINES)))
    assert (batch.returncode, batch.stdout) == (69, "undecided\noverlap\noverlap\ndisjoint\n")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n",
        "\n".join(LINES).upper().replace(" ", "_").replace("\t", "  "),
        "\r".join(f'"{line}"' for line in LINES).replace("\t", '"\t"'),
    ],
    ids=["plain", "windows", "upper-case-and-spaces", "quoted-with-cr"],
)
def test_batch_from_a_file_and_from_standard_input(overlap, tmp_path, text):
    path = tmp_path / "queries.tsv"
    path.write_bytes(text.encode())
    for result in overlap("--batch", path), overlap("--batch", "-", input=text):
        assert (result.returncode, result.stdout) == (0, ANSWERS)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "one or two views"),
        (["--batch", "-", "0:1::"], "one or two views"),
        (["0:1::"] * 3, "at most two"),
        (["--work", "-1", "0:1::"], "--work"),
        (["0:4:2"], "OFFSET:ITEMSIZE:SIZES:STRIDES"),
        ([":4:2:4"], "OFFSET:ITEMSIZE:SIZES:STRIDES"),
        (["0:4:2,:4,"], "OFFSET:ITEMSIZE:SIZES:STRIDES"),
        (["0:4:2:4.5"], "OFFSET:ITEMSIZE:SIZES:STRIDES"),
        (["0:4:2,3:4"], "as many strides as sizes"),
        (["0:0:2:4"], "item size"),
        (["0:4:-2:4"], "negative"),
        ([f"{2**63}:1::"], "number does not fit"),
        ([f"0:1:3:{2**62}"], "byte range does not fit"),
        (["0:1:{0}:{0}".format(",".join("1" * 65))], "at most 64 dimensions"),
    ],
)
def test_a_wrong_call_names_its_cause(overlap, arguments, cause):
    result = overlap(*arguments)
    assert (result.returncode, result.stdout) == (64, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x\tpair\t0:1::", "expected the fields"),
        ("x\tboth\t0:1::\t-", "pair or self"),
        ("x\tpair\t0:1::\t-", "two views"),
        ("x\tself\t0:1::\t0:1::", "in place of a second view"),
        ("x\tself\t0:1::\t-\tmaybe", "label"),
        ("x\tpair\t0:1::\t0:0::", "item size"),
        ("x\0\t\0", "not UTF-8"),
    ],
)
def test_a_bad_line_is_named(overlap, line, cause):
    result = overlap("--batch", "-", input=f"{LINES[0]}\n\n{line}\n")
    assert result.returncode == 65
    assert "standard input:3: " in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(("name", "cause"), [("missing.tsv", "No such file"), (".", "Is a directory")])
def test_an_unreadable_file(overlap, tmp_path, name, cause):
    result = overlap("--batch", tmp_path / name)
    assert result.returncode == 65
    assert cause in result.stderr


def test_an_answer_that_cannot_be_written(overlap):
    with open("/dev/full", "w") as full:
        assert overlap("0:1::", stdout=full).returncode == 73
