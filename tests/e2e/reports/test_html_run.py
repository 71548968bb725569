"""The HTML report of real PyTorch programs."""

import sys

from playwright.sync_api import expect

pytest_plugins = ["html_browser"]

AWKWARD_NAME = "it's <b>&é.py"
SHIFT = "history[:, 1:] = history[:, :-1]  # </script><b>bold</b> ]]> <!--"
TRAINING = """
import torch

model = torch.nn.TransformerEncoderLayer(16, 2, 32)
optimizer = torch.optim.AdamW(model.parameters())
for _ in range(3):
    model(torch.randn(4, 2, 16)).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
rows = torch.zeros(500, 8)
for i in range(500):
    rows[i].fill_(i)
"""


def test_a_shift_in_an_awkwardly_named_file(trace, open_page, tmp_path):
    (tmp_path / AWKWARD_NAME).write_text(f"import torch\nhistory = torch.arange(48.0).view(2, 6, 4)\n{SHIFT}\n")
    assert trace(sys.executable, AWKWARD_NAME, options=["--html", "report.html"]).status == 66
    page = open_page(tmp_path / "report.html")
    expect(page.locator(".kicker .place")).to_have_text(f"{AWKWARD_NAME}:3")
    assert page.locator(".source .current code").text_content() == SHIFT
    expect(page.locator(".source b, .place b")).to_have_count(0)
    shared = page.locator(".total .shared").all()
    assert [(mark.get_attribute("data-from"), mark.get_attribute("data-to")) for mark in shared] == [
        ("16", "80"),
        ("112", "176"),
    ]
    page.locator(".grid").first.locator("[data-box='1,2,3']").hover()
    expect(page.locator(".grid").last.locator(".lit")).to_have_attribute("data-box", "1,3,3")

    page.get_by_text("Alias graph and timeline").click()
    expect(page.locator(".arcs path").first).to_be_attached()
    expect(page.locator("tbody tr", has_text="copy_")).to_contain_text(SHIFT)


def test_a_view_is_drawn_beside_the_bytes_that_compiled_code_took_for_it(trace, open_page, tmp_path):
    source = "import ctypes, numpy\nv = numpy.ones((4, 6), 'f')[:, :2]\nctypes.memset(v.ctypes.data, 0, v.nbytes)\n"
    (tmp_path / "clear.py").write_text(source)
    assert trace(sys.executable, "clear.py", options=["--html", "report.html"]).status == 66
    page = open_page(tmp_path / "report.html")
    own, taken = (
        [
            (int(mark.get_attribute("data-from")), int(mark.get_attribute("data-to")))
            for mark in lane.locator("i.touched").all()
        ]
        for lane in page.locator(".strip .track:not(.thin)").all()
    )
    assert own == [(0, 8), (24, 32), (48, 56), (72, 80)]
    assert taken == [(0, 32)]
    expect(page.get_by_text("lies at byte 24, but the code looks for it at byte 8")).to_be_visible()


def test_every_storage_of_a_clean_training_run_can_be_shown(trace, open_page, tmp_path):
    (tmp_path / "train.py").write_text(TRAINING)
    traced = trace(sys.executable, "train.py", options=["--html", "report.html"])
    assert traced.status == 0
    page = open_page(tmp_path / "report.html", "#storages")
    expect(page.locator(".verdict")).to_contain_text("passes the gate")
    page.get_by_label("Search").fill("train.py:12")
    page.locator("tbody a").first.click()
    expect(page.locator(".graph-row", has_text="select")).to_contain_text("500")

    visit = """async (ids) => {
      const titles = [];
      for (const id of ids) {
        await new Promise((done) => { onhashchange = done; location.hash = `storage/${id}`; });
        titles.push(document.querySelector("h2").textContent);
      }
      return titles;
    }"""
    page.get_by_text("All storages").click()
    expect(page.locator("table.storages")).to_be_visible()
    titles = page.evaluate(visit, [node["id"] for node in traced.result["graph"]["storages"]])
    assert len(titles) > 20
    assert all("storage" in title for title in titles)


BEST_WEIGHTS = """
import torch

model = torch.nn.Linear(2, 1, bias=False)
best = model.state_dict()
model.weight.data -= 0.1
model.load_state_dict(best)
history = torch.arange(8.0).view(2, 4)
history[:, 1:] = history[:, :-1]
"""


def test_holders_are_drawn_and_found_by_name(trace, open_page, tmp_path):
    assert trace(sys.executable, "-c", BEST_WEIGHTS, options=["--html", "report.html"]).status == 66
    page = open_page(tmp_path / "report.html")
    expect(page.locator(".entry b", has_text="overlap")).to_have_count(1)
    page.locator("main").press("/")
    page.keyboard.type("best['weight']")
    expect(page.locator(".entry b", has_text="overlap")).to_have_count(0)
    page.locator(".entry", has_text="snapshot").click()
    page.get_by_text("Alias graph and timeline").click()
    for name in "best['weight']", "model.weight":
        expect(page.locator(".holder", has_text=name).first).to_be_visible()
