"""The memory picture tells the truth: what Chromium draws is compared with a visit to every byte."""

import itertools
import random
from collections import Counter

import pytest
from html_results import finding, result, storage, view
from playwright.sync_api import expect

pytest_plugins = ["html_browser"]

GIB = 2**30
READ_PICTURE = """() => {
  const marks = (track, kind) => [...track.querySelectorAll("i." + kind)]
    .map((mark) => [Number(mark.dataset.from), Number(mark.dataset.to), mark.classList[1]]);
  const strip = (element) => ({
    window: ["from", "to", "column"].map((key) => Number(element.querySelector(".lanes").dataset[key])),
    lanes: [...element.querySelectorAll(".track:not(.thin)")]
      .map((track) => ({ touched: marks(track, "touched"), shared: marks(track, "shared") })),
    total: [...element.querySelectorAll(".total")].flatMap((track) => marks(track, "shared")),
  });
  const cells = (grid) => [...grid.querySelectorAll(".cell")].map((cell) => [cell.dataset.box, [...cell.classList]]);
  return {
    strips: [...document.querySelectorAll(".strip")].map(strip),
    grids: [...document.querySelectorAll(".grid")].map(cells),
  };
}"""


def random_view(rng, large):
    itemsize = rng.choice([1, 2, 4, 4, 8])
    rank = rng.randint(0, 5)
    sizes = [rng.randint(1, (1, 150, 30, 10, 5, 4)[rank] if large else 4) for _ in range(rank)]
    unit = rng.choice([1, itemsize, itemsize])
    strides = [unit * rng.choice([0, 1, 2, *rng.sample(range(-70, 70) if large else range(-9, 9), 6)]) for _ in sizes]
    lowest = sum(min(0, stride) * (size - 1) for size, stride in zip(sizes, strides, strict=True))
    return view(unit * rng.randrange(12) - lowest, sizes, strides, itemsize, storage=rng.randrange(2))


def element_bytes(layout, start):
    """{index: its bytes}"""
    elements = {}
    for index in itertools.product(*map(range, layout["sizes"])):
        first = start + layout["offset"] + sum(i * stride for i, stride in zip(index, layout["strides"], strict=True))
        elements[index] = range(first, first + layout["itemsize"])
    return elements


def indices_of(box):
    bounds = [[int(bound) for bound in part.split(":")] for part in box.split(",") if part]
    return list(itertools.product(*(range(*pair) if len(pair) == 2 else pair for pair in bounds)))


def check_lane(window, marks, truth):
    start, end, width = window
    for first in range(start, end, width):
        column = range(first, min(end, first + width))
        drawn = next((amount for low, high, amount in marks if low <= first < high), "none")
        inside = sum(byte in truth for byte in column)
        assert drawn in ({"none"} if inside == 0 else {"all", "some"} if inside == len(column) else {"some"}), column


def check_picture(picture, views):
    reached = Counter(byte for elements in views for run in elements.values() for byte in run)
    shared = {byte for byte, times in reached.items() if times > 1}
    for strip in picture["strips"]:
        check_lane(strip["window"], strip["total"], shared)
        for lane, elements in zip(strip["lanes"], views, strict=True):
            own = set(itertools.chain(*elements.values()))
            check_lane(strip["window"], lane["touched"], own)
            check_lane(strip["window"], lane["shared"], own & shared)
    for cells, elements in zip(picture["grids"], views, strict=True):
        assert sorted(index for box, _ in cells for index in indices_of(box)) == sorted(elements)
        for box, classes in cells:
            assert "undecided" not in classes
            sharing = [bool(shared.intersection(elements[index])) for index in indices_of(box)]
            assert ("shared" in classes) == any(sharing), box
            assert "all" not in classes or all(sharing), box


def check_pointing(picture, views, pointed):
    for cells, elements in zip(picture["grids"], views, strict=True):
        for box, classes in cells:
            assert ("lit" in classes) == any(pointed.intersection(elements[i]) for i in indices_of(box)), box


@pytest.mark.parametrize("large", [False, True], ids=["exact", "summarised"])
def test_random_layouts_on_twin_storages(show, large):
    rng = random.Random(7)
    findings = []
    for line in range(1, 31):
        views = [random_view(rng, large) for _ in range(rng.randint(1, 3))]
        findings.append(finding(line, views, [storage(64), storage(64, start=rng.randrange(9))]))
    page = show(result(findings))
    for case in findings:
        page.locator(".entry").nth(case["location"]["line"] - 1).dispatch_event("click")
        expect(page.locator("h2")).to_have_text(case["message"])
        views = [element_bytes(v, case["storages"][v["storage"]]["start"]) for v in case["views"]]
        chosen = rng.randrange(page.locator(".grid").first.locator(".cell").count())
        page.locator(".cell").nth(chosen).dispatch_event("pointerenter")
        if rng.random() < 0.3:
            page.get_by_label("Zoom in", exact=True).last.dispatch_event("click")
        picture = page.evaluate(READ_PICTURE)
        check_picture(picture, views)
        pointed = {byte for index in indices_of(picture["grids"][0][chosen][0]) for byte in views[0][index]}
        check_pointing(picture, views, pointed)


def test_interleaved_halves_of_a_gigabyte_share_nothing(show):
    halves = [view(offset, [GIB // 8], [8]) for offset in (0, 4)]
    picture = show(result([finding(1, halves, [storage(GIB)])])).evaluate(READ_PICTURE)
    whole, close_up = picture["strips"]
    assert [lane["touched"] for lane in whole["lanes"]] == [[[0, GIB, "some"]]] * 2
    assert whole["total"] == close_up["total"] == []
    assert close_up["lanes"][1]["touched"][:2] == [[4, 8, "all"], [12, 16, "all"]]
    assert {tuple(classes) for cells in picture["grids"] for _, classes in cells} == {("cell",)}


def test_one_shared_element_in_a_gigabyte_is_found_by_zooming(show):
    side = 2**14
    row, column = view(5000 * 4 * side, [side], [4]), view(GIB - 4 * side + 4 * 777, [side], [-4 * side])
    crossing = 5000 * 4 * side + 4 * 777
    page = show(result([finding(1, [row, column], [storage(GIB)])]))
    strip = page.locator(".strip").first
    for _ in range(6):
        [[low, high, amount]] = page.evaluate(READ_PICTURE)["strips"][0]["total"]
        assert low <= crossing < high and amount == "some"
        strip.locator(".total .shared").hover(force=True)
        page.mouse.down()
        page.mouse.up()
    strip.get_by_label("Zoom in", exact=True).click()
    assert page.evaluate(READ_PICTURE)["strips"][0]["total"] == [[crossing, crossing + 4, "all"]]


def test_five_dimensions_zoom_down_to_the_witness(show):
    strides = [2**27, 2**23, 2**18, 2**10, 4]
    index = [5, 9, 17, 200, 33]
    byte = sum(i * stride for i, stride in zip(index, strides, strict=True))
    views = [view(0, [8, 16, 32, 256, 256], strides), view(byte + 2, [], [], itemsize=2)]
    page = show(result([finding(1, views, [storage(GIB)], witness={"byte": byte + 2, "text": "they meet"})]))
    expect(page.locator(".readout")).to_contain_text("A[5, 9, 17, 200, 33] B[]")
    page.get_by_role("button", name="Zoom the grids").click()
    marked = [cell for cell in page.evaluate(READ_PICTURE)["grids"][0] if cell[1] != ["cell"]]
    assert marked == [["5,9,17,200,33", ["cell", "shared", "all", "lit"]]]


def test_keyboard_points_at_elements(show):
    page = show(result([finding(1, [view(8, [3, 2], [8, 4]), view(0, [3, 2], [8, 4])], [storage(32)])]))
    page.locator(".panels").first.press("ArrowDown")
    expect(page.locator(".readout")).to_have_text("A[1, 0] is bytes 16–19, also reached by B[2, 0]")  # noqa: RUF001


def test_a_question_past_the_budget_is_drawn_as_undecided(show):
    rng = random.Random(1)
    strides = [rng.randrange(2**36, 2**37) for _ in range(36)]
    halves = [view(0, [2] * 18, strides[:18], 1), view(12345, [2] * 18, strides[18:], 1)]
    page = show(result([finding(1, halves, [storage(2**42)])]))
    expect(page.locator(".total .undecided").first).to_be_visible()
    expect(page.get_by_text("too hard to decide")).to_be_visible()


def test_separate_memory_and_empty_or_absurd_layouts(show):
    views = [view(0, [4], [4]), view(0, [0, 3], [12, 4]), view(0, [4], [4], storage=1)]
    storages = [storage(16), storage(16, device="cuda:0")]
    page = show(result([finding(1, views, storages), finding(2, [view(0, [2**40], [2**20])], [storage(16)])]))
    expect(page.locator(".picture")).to_have_count(2)
    expect(page.locator(".track .shared")).to_have_count(0)
    expect(page.get_by_text("No elements")).to_be_visible()
    page.keyboard.press("j")
    expect(page.get_by_text("No picture")).to_be_visible()
