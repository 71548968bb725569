"""The report's pages, search, keys and bounds, on results built here."""

import re
from pathlib import Path

import pytest
from html_results import at, finding, result, storage, storage_node, view
from playwright.sync_api import expect

pytest_plugins = ["html_browser"]

STYLES = Path(__file__).resolve().parents[3] / "reports/html/styles"
MARKUP = "</script><img src=x onerror=alert(1)><!-- ]]> &amp; {{nonce}} \"'\\ é \u2028"


@pytest.fixture
def three_findings():
    stack = [at(1, "/site/torch/a.py", own=False), at(2, "/site/torch/b.py", own=False), at(12)]
    return result(
        [
            finding(12, stack=stack, tests=["tests/test_a.py::test_shift"]),
            finding(120, rule="race", level="warning", location=at(120, "loader.py")),
            finding(125, [view(0, [2], [4], label="ema")], [storage(8)], rule="clobber", level="note"),
        ]
    )


@pytest.fixture
def flat_buffer():
    """A buffer, two parts that overlap, and a part on its own that a loop makes a million times."""
    write = {"operation": "aten::add_", "location": at(40), "count": 3, "first": 7, "last": 9}
    part = {"parent": 10, "made_by": "aten::slice"}
    views = [
        view(0, [16], [4], id=10, label="flat", born=0),
        view(0, [6], [4], id=11, label="left", made_at=at(21), born=1, died=12, writes=[write], **part),
        view(16, [4], [4], id=12, label="middle", made_at=at(22), born=2, **part),
        view(48, [4], [4], id=13, label="right", made_at=at(23), born=3, count=1_000_000, **part),
    ]
    links = [[10, 11], [10, 12], [10, 13], [11, 12]]
    return result(
        storages=[
            storage_node(1, 64, views, links=links, links_complete=True, born=0, died=20, released=1),
            storage_node(2, 4096, [], reachable_bytes=16),
            storage_node(3, 8192, []),
        ]
    )


def test_findings_group_by_level_and_file_and_fold_framework_frames(show, three_findings):
    page = show(three_findings)
    expect(page.locator("h1")).to_have_text("1 error, 1 warning, 1 note")
    expect(page.locator(".entries h3 span")).to_have_text(["errors", "warnings", "notes"])
    page.get_by_role("button", name="By file").click()
    expect(page.locator(".entries h3 span")).to_have_text(["train.py", "loader.py"])
    expect(page.get_by_text("torch/a.py:1")).to_be_hidden()
    page.get_by_text("2 framework frames").click()
    expect(page.get_by_text("torch/a.py:1")).to_be_visible()


def test_links_keys_and_search(render, open_page, three_findings):
    path = render(three_findings)
    link = open_page(path).locator(".entry", has_text="race").get_attribute("href")
    page = open_page(path, link)
    expect(page.locator("h2")).to_have_text("message 120")
    page.keyboard.press("j")
    expect(page.locator("h2")).to_have_text("message 125")
    assert page.url.endswith(page.locator(".permalink").get_attribute("href"))
    for query, rules in {
        "train.py:12": ["overlap"],
        "LOADER": ["race"],
        "ema": ["clobber"],
        "test_shift": ["overlap"],
    }.items():
        page.locator("main").press("/")
        page.keyboard.type(query)
        expect(page.locator(".entry b")).to_have_text(rules)


def test_theme_follows_the_system_until_it_is_switched(show, three_findings):
    page = show(three_findings)
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.get_by_label("Switch between light and dark").click()
    assert page.evaluate(background) == light


def test_what_was_not_checked_is_not_called_clean(show):
    entry = {"kind": "compiled", "message": "a compiled graph ran", "count": 1, "blocks_verdict": False}
    expect(show(result()).locator("h1")).to_have_text("No aliasing bugs found")
    expect(show(result(complete=False)).locator("h1")).to_have_text("No verdict")
    expect(show(result(unchecked=[entry])).locator("h1")).to_have_text("No verdict")
    page = show(result(unchecked=[entry | {"baselined": True}]))
    expect(page.locator("h1")).to_have_text("No findings in what could be checked")
    page.get_by_text("1 place could not be checked").click()
    expect(page.get_by_text("a compiled graph ran")).to_be_visible()


def test_storages_sort_by_size_waste_and_views(show, flat_buffer):
    page = show(flat_buffer)
    for column, line in {"Views": 1, "Reachable": 2, "Size": 3}.items():
        page.get_by_role("button", name=column).click()
        expect(page.locator("tbody .place").first).to_have_text(f"train.py:{line}")


def test_alias_graph_tells_shared_bytes_from_a_shared_storage(show, flat_buffer):
    page = show(flat_buffer, "#storage/1")
    rows = page.locator(".graph-row")
    expect(page.locator(".arcs path")).to_have_count(1)
    expect(rows.last).to_contain_text(re.compile(r"slice\s*train.py:23.*1,000,000"))
    page.locator(".node", has_text="left").click()
    relations = ["● shares bytes", "chosen", "● shares bytes", "○ same storage, no shared byte"]
    expect(page.locator(".relation")).to_have_text(relations)
    expect(page.locator(".total .shared")).to_have_attribute("data-from", "16")
    rows.filter(has_text="middle").get_by_role("checkbox").click()
    expect(page.locator(".total .shared")).to_have_count(0)


def test_a_node_of_several_storages_explains_its_counts_and_claims_no_sharing(show, flat_buffer):
    flat_buffer["graph"]["storages"][0]["count"] = 10
    flat_buffer["processes"][0]["storages"] = 12
    page = show(flat_buffer, "#storages")
    for text in "10 times, with 1,000,003 views in 4 groups", "12 storages in 3 rows", "may come from different ones":
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator(".tile").nth(1)).to_have_text("12storages, in 3 rows")
    page.get_by_text("Alias graph and timeline").click()
    page.locator(".node", has_text="left").click()
    expect(page.locator(".relation")).to_have_text(["◐ layouts meet", "chosen", "◐ layouts meet", "○ no shared byte"])
    expect(page.locator(".lane-name", has_text="layouts meet")).to_have_count(1)


def test_a_comment_that_cannot_work_is_shown_with_the_finding(show):
    page = show(result([finding(location=at(1) | {"source": "f()  # stridescope: ignore[overlaps]"})]))
    expect(page.locator(".finding .notice").first).to_contain_text("'overlaps', which is no rule")


def test_a_twin_is_drawn_where_it_lies(show):
    first = storage_node(1, 16, [view(0, [4], [4], id=1)], twins=[{"storage": 2, "start": -8}])
    page = show(result(storages=[first, storage_node(2, 12, [view(0, [3], [4], id=2)])]), "#storage/1")
    expect(page.locator(".twin")).to_contain_text("begins 8 bytes earlier")
    expect(page.locator(".total .shared")).to_have_attribute("data-from", "0")
    expect(page.locator(".total .shared")).to_have_attribute("data-to", "4")


def test_an_untested_pair_is_not_called_disjoint(show, flat_buffer):
    flat_buffer["graph"]["storages"][0]["links_complete"] = False
    page = show(flat_buffer, "#storage/1")
    page.locator(".node", has_text="left").click()
    expect(page.locator(".relation").last).to_have_text("? not known")


def test_a_view_that_moves_is_not_called_disjoint(show, flat_buffer):
    flat_buffer["graph"]["storages"][0]["views"][-1]["layouts_vary"] = True
    expect(show(flat_buffer, "#storage/1").locator(".relation").last).to_contain_text("layouts vary")


def test_an_excerpt_never_jumps_over_a_line(show):
    page = show(result([finding(5)], sources={"train.py": {"2": "a", "4": "b", "5": "c", "6": "", "8": "d"}}))
    expect(page.locator(".source code")).to_have_text(["b", "c"])


def test_timeline_orders_birth_writes_and_release(show, flat_buffer):
    page = show(flat_buffer, "#storage/1")
    events = page.locator(".life").nth(2).locator(".event").all()
    ordered = sorted(events, key=lambda event: event.bounding_box()["x"])
    assert [event.get_attribute("class").split()[1] for event in ordered] == ["birth", "write", "write", "death"]
    expect(page.locator("tbody td")).to_contain_text(["add_", "train.py:40", "left", "3"])


def test_every_text_stays_text(show):
    place = at(1, MARKUP, function=MARKUP)
    origin = {"made_by": MARKUP, "made_at": place, "label": MARKUP, "dtype": MARKUP}
    texts = dict.fromkeys(["message", "operation", "fix", "fingerprint"], MARKUP)
    story = [{"text": MARKUP, "location": place}]
    hostile = finding(1, [view(0, [2], [4], **origin)], [storage(8, node=1)], location=place, story=story, **texts)
    node = storage_node(1, 8, [view(0, [2], [4], id=2, **origin)], made_at=place)
    page = show(result([hostile], [node], sources={MARKUP: {"1": MARKUP}}))
    for selector in ("h2", ".source code", ".fix span", ".story b"):
        assert page.locator(selector).text_content() == MARKUP
    page.get_by_text("Alias graph and timeline").click()
    assert page.locator(".node b").text_content() == MARKUP + " "
    expect(page.locator("img")).to_have_count(0)


def test_a_huge_result_is_cut_to_what_matters_and_says_so(render, open_page):
    def bulky(line, **more):
        return finding(line, message=f"{line} " + "<" * 1500, **more)

    deep = [at(depth, own=True) for depth in range(1, 1001)]
    notes = [bulky(line, rule="clobber", level="note") for line in range(2, 1002)]
    error = finding(1, storages=[storage(4, node=900)], stack=deep, fix="é" * 50_000)
    nodes = [storage_node(n, 4096, [view(0, [1], [4], id=n, label="<" * 1500)]) for n in range(1, 900)]
    path = render(result([*notes, error], [*nodes, storage_node(900, 4, [])]))
    assert 8_000_000 < path.stat().st_size < 10_000_000

    page = open_page(path)
    expect(page.locator("h1")).to_have_text("1 error, 1,000 notes")
    expect(page.get_by_text("800 frames left out")).to_be_visible()
    expect(page.locator(".fix span")).to_have_text("é" * 1000 + "…")
    said = re.search(r"Left out.*?(\d+) findings, (\d+) storages, 1 end of", page.locator(".caveats").inner_text())
    kept = [int(text) for text in page.locator("#tabs small").all_inner_texts()]
    assert [kept[0] + int(said[1]), kept[1] + int(said[2])] == [1001, 900]
    expect(open_page(path, "#storage/900").locator("h2")).to_contain_text("4 B storage")


def test_repeated_stacks_are_stored_once(render):
    stack = [at(depth, f"/site/torch/module_{depth}.py", own=False) for depth in range(1, 60)]
    page = render(result([finding(line, stack=stack) for line in range(1, 50)])).read_text()
    assert page.count("module_59.py") == 1


def test_chromium_understands_every_style_declaration(show):
    text = re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in STYLES.glob("*.css")), flags=re.DOTALL)
    declarations = re.findall(r"([\w-]+):([^;{}]+);", text)
    assert len(declarations) > 100
    assert show(result()).evaluate("all => all.filter((pair) => !CSS.supports(...pair))", declarations) == []
    assert set(re.findall(r"var\((--[\w-]+)", text)) - {name for name, _ in declarations} == {
        "--arcs",  # These come from the scripts.
        "--column",
        "--columns",
        "--row",
    }
