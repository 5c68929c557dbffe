// One cell that a reader may change: its editor, its buttons, and the texts that were put aside.

import { makeEditor } from "./editor.js";
import { alertOf, button, make, one } from "./page.js";

const KEYS = "Shift+Enter runs. Esc, then Tab, leaves the editor.";
const NO_EDITOR = "The editor did not load. Reload this page. Your work is kept.";
const OUTDATED =
  "The book has a newer version of this cell. Reset shows it, and keeps yours below.";

export function setUpCode(cell, runner) {
  const { draft, box, problem, version } = cell;
  const [source, fold] = [one(".source", box), one("details.folded", box)];
  const verb = problem ? "Check" : "Run";
  const run = () => runner.start(cell);
  const pressed = ({ detail }) => {
    if (!cell.isRunning) run();
    else if (detail < 2) runner.python.stop(); // the second half of a double click means no Stop
  };
  const runs = button(verb, pressed, problem ? "main run" : "run");
  const reset = button("Reset", () => draft.replace(draft.source), "reset");
  const state = make("span", { className: "state" });
  const keys = make("span", { className: "keys" }, KEYS);
  const outdated = make("p", { className: "note" }, OUTDATED);
  const tools = make("div", { className: "buttons" }, runs, reset, state, keys);
  source.after(tools, outdated, earlierTexts(draft));
  cell.showState = () => {
    runs.textContent = cell.isRunning ? "Stop" : verb;
    reset.hidden = draft.record.text === null;
    outdated.hidden = !draft.isOutdated;
    state.textContent = problem && draft.record.earned === version ? "✓ Passed" : "";
  };
  draft.listeners.push(cell.showState);
  cell.showState();

  let editor = null;
  const open = () => {
    const label = problem ? `Your code for ${problem}` : "Python code";
    editor ??= makeEditor(source, draft, label, run).catch(() => alertOf("editor", NO_EDITOR));
  };
  if (!fold) return open();
  fold.ontoggle = open;
  fold.open ||= draft.record.text !== null; // or a change would act unseen
}

export function setUpWritten({ draft, box }) {
  const field = one("textarea", box);
  const count = make("span", { className: "note" });
  const show = () => {
    if (field.value !== draft.text) field.value = draft.text;
    const words = draft.text.split(/\s+/).filter(Boolean).length;
    count.textContent = `${words} ${words === 1 ? "word" : "words"}`;
  };
  field.oninput = () => draft.edit(field.value);
  box.append(count, earlierTexts(draft));
  draft.listeners.push(show);
  show();
}

function earlierTexts(draft) {
  const list = make("details", { className: "earlier" });
  let shown = "";
  const show = () => {
    const { earlier } = draft.record;
    if (shown === JSON.stringify(earlier)) return;
    shown = JSON.stringify(earlier);
    const rows = earlier.toReversed().map((text) => {
      const restore = button("Restore", () => draft.replace(text));
      const forget = button("Delete", () => draft.forget(text));
      const tools = make("div", { className: "buttons" }, restore, forget);
      return make("div", {}, make("pre", {}, text), tools);
    });
    list.replaceChildren(make("summary", {}, `Your earlier versions (${rows.length})`), ...rows);
    list.hidden = !rows.length;
  };
  draft.listeners.push(show);
  show();
  return list;
}
