// The page's frame: it turns the address after "#" into a tab, and wires the search box, the theme and the keys.

import { h, replaceContent } from "report/dom.js";
import { findingsTab, listedFindings } from "report/findings.js";
import { number } from "report/format.js";
import { findings, storages, summary } from "report/result.js";
import { runTab } from "report/run.js";
import { matchingFindings, matchingStorages, setQuery } from "report/search.js";
import { storagePage } from "report/storage.js";
import { storagesTab } from "report/storages.js";
import { verdictBanner } from "report/verdict.js";

const main = document.querySelector("main");
const search = document.getElementById("search");
let shownFinding = null;

function addressed(items) {
  return items.find((item) => item.address === location.hash);
}

function currentTab() {
  const tab = { finding: "findings", findings: "findings", storage: "storages", storages: "storages", run: "run" };
  const name = location.hash.slice(1).split("/")[0];
  if (Object.keys(tab).includes(name)) return tab[name];
  if (findings.some((finding) => !finding.silenced)) return "findings";
  return summary.gaps ? "run" : "storages";
}

function content(tab) {
  const finding = addressed(findings);
  const storage = addressed(storages);
  if (location.hash.includes("/") && !finding && !storage) return h("p.empty", "This report has nothing at that link.");
  if (tab === "run") return runTab();
  if (tab === "storages") return storage ? storagePage(storage) : storagesTab();
  shownFinding = finding || listedFindings()[0];
  return findingsTab(shownFinding);
}

function draw() {
  const tab = currentTab();
  const link = (name, title, amount) =>
    h(
      "a",
      { href: `#${name}`, "aria-current": name === tab ? "page" : null },
      title,
      amount !== undefined && h("small", number(amount)),
    );
  replaceContent(
    document.getElementById("tabs"),
    link("findings", "Findings", matchingFindings().length),
    link("storages", "Storages", matchingStorages().length),
    link("run", "Run"),
  );
  shownFinding = null;
  replaceContent(main, content(tab));
}

function navigate() {
  const oldList = main.querySelector(".sidebar");
  const listPosition = oldList ? oldList.scrollTop : 0;
  draw();
  const entry = main.querySelector(".sidebar [aria-current]");
  if (entry) entry.closest(".sidebar").scrollTop = listPosition;
  (entry || main).focus({ preventScroll: !entry });
  window.scrollTo(0, 0);
}

function runSearch() {
  setQuery(search.value);
  const elsewhere = matchingFindings().length ? "findings" : "storages";
  history.replaceState(null, "", `#${currentTab() === "run" ? elsewhere : currentTab()}`);
  draw();
}

function stepFinding(direction) {
  const listed = listedFindings();
  const next = listed[listed.indexOf(shownFinding) + direction];
  if (next) location.hash = next.address;
}

function press(event) {
  if (event.target === search || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") search.select();
  else if (event.key === "j") stepFinding(1);
  else if (event.key === "k") stepFinding(-1);
  else return;
  event.preventDefault();
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

window.addEventListener("hashchange", navigate);
document.addEventListener("keydown", press);
search.addEventListener("input", runSearch);
document.getElementById("theme").addEventListener("click", toggleTheme);
main.before(verdictBanner());
draw();
