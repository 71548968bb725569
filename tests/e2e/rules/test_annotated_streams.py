"""A library's own queues, from the annotation header to the lanes of the HTML report."""

from conftest import ROOT
from playwright.sync_api import expect
from scenarios import assert_witness_holds

pytest_plugins = ["html_browser"]

EXAMPLE = ROOT / "examples/annotated_queue.c"
RECORD, LATE_WORK = "    queue_record(&loader, &loaded);\n", "    queue_double(&loader, second, first);\n"


def line_of(text):
    return next(number for number, line in enumerate(EXAMPLE.read_text().splitlines(), 1) if text in line)


def test_the_story_has_both_accesses_and_the_wait_that_came_too_early(trace, compile_c):
    run = trace(compile_c(EXAMPLE))
    finding = run.only("streamrace")
    assert (run.status, run.stdout, run.rules) == (66, "0\n", ["streamrace"])
    assert_witness_holds(finding)
    assert [(step["stream"], step["action"], step["location"]["line"]) for step in finding["story"]] == [
        ("the loader", "write", line_of("&loader, second")),
        ("the worker", "wait", line_of("queue_wait(&worker")),
        ("the worker", "read", line_of("output, second")),
    ]
    assert finding["fix"] == "Make the worker wait for the loader before this line."


def test_the_mended_program_is_right_and_clean(trace, compile_c):
    run = trace(compile_c(EXAMPLE.read_text().replace(RECORD + LATE_WORK, LATE_WORK + RECORD)))
    assert (run.status, run.stdout, run.findings) == (0, "8\n", [])


def test_the_caller_must_wait_too(trace, compile_c):
    run = trace(compile_c(EXAMPLE.read_text().replace("queue_finish(&worker);", "")))
    assert run.places == [("streamrace", line_of("output, second")), ("streamrace", line_of("queue_print(output)"))]


def test_the_report_draws_lanes_with_their_waits(trace, compile_c, open_page, tmp_path):
    program = compile_c(EXAMPLE.read_text().replace('"the worker"', '"<i>worker</i>"'))
    trace(program, options=["--html", tmp_path / "report.html"])
    page = open_page(tmp_path / "report.html")
    expect(page.locator(".stream-name")).to_have_text(["the loader", "<i>worker</i>"])
    expect(page.locator(".stream-step b")).to_have_text(
        ["queue_double writes", "waits", "no wait", "queue_double reads"]
    )

    def middles(selector):
        boxes = (each.bounding_box() for each in page.locator(selector).all())
        return [(round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)) for box in boxes]

    (_, loader), (_, worker) = middles(".stream-line")
    steps = middles(".stream-step")
    assert steps == sorted(steps)
    assert [y for _, y in steps] == [loader, worker, worker, worker]
    assert middles(".wait-arrow.down") == [(x, (loader + worker) // 2) for x, _ in steps[1:3]]
