// Sets a page up. It is live if the book was built with Python and is being served.

import { setUpCode, setUpWritten } from "./cells.js";
import { Draft } from "./drafts.js";
import { setUpNotebook } from "./notebook.js";
import { alertOf, all, make, one, PAGE, whenNear } from "./page.js";
import { showProgress } from "./progress.js";
import { applyTheme, setUpReading } from "./reading.js";
import { replay } from "./replay.js";
import { Runner } from "./running.js";
import { setUpSearch } from "./search.js";
import { setUpSlides } from "./slides.js";
import { readRecord, storageIsReady, storedKeys, watchStorage } from "./storage.js";

const isLive = Boolean(PAGE.python) && location.protocol !== "file:";

function replayLabs() {
  for (const figure of all("[data-recording]:has(img)")) whenNear(figure, () => replay(figure));
}

function withoutPython(why) {
  const advice = "Reload this page to try again. Your work is kept.";
  alertOf("python", `Python did not start (${why}). ${advice}`);
  document.documentElement.dataset.python = "absent";
  replayLabs();
}

// A rebuilt book may lack a cell that the reader had worked in.
function showStrandedWork(cells) {
  const keys = storedKeys(PAGE.path).filter((key) => !cells.some((cell) => cell.key === key));
  const texts = keys.flatMap((key) => {
    const { text, earlier = [] } = readRecord(PAGE.path, key) ?? {};
    return [text, ...earlier].filter(Boolean).map((each) => make("pre", {}, each));
  });
  if (!texts.length) return;
  const summary = make("summary", {}, "Your work in cells that this page no longer has");
  one("article h1").after(make("details", { className: "earlier stranded" }, summary, ...texts));
}

// Slides show the book's own labs, whatever was typed on the chapter's page.
function setUpLive(isSlides) {
  const boxes = new Map(all(".cell[data-key]").map((box) => [box.dataset.key, box]));
  const cells = PAGE.cells.map((about) => ({
    ...about,
    box: boxes.get(about.key) ?? make("div"),
    draft: isSlides ? { text: about.source } : new Draft(about),
  }));
  const code = cells.filter(({ label }) => !label);
  const runner = code.length && new Runner(code, withoutPython);
  if (isSlides) return;
  for (const cell of cells) {
    if (cell.label) setUpWritten(cell);
    else setUpCode(cell, runner);
    if (cell.problem) cell.draft.listeners.push(showProgress);
  }
  if (PAGE.notebook) setUpNotebook(cells, runner);
  if (PAGE.path) showStrandedWork(cells);
  watchStorage(() => {
    for (const { draft } of cells) draft.refresh();
    showProgress();
  });
  showProgress();
}

applyTheme();
storageIsReady().then(applyTheme);
document.documentElement.dataset.edition = isLive ? "live" : "reading";
document.addEventListener("DOMContentLoaded", () => {
  const isSlides = document.body.matches(".slides");
  if (isSlides) setUpSlides();
  if (one("#search-words")) setUpSearch();
  setUpReading();
  if (isLive) setUpLive(isSlides);
  else replayLabs();
});
