// The reader's work as the .ipynb that `course grade` takes, and the way back from such a file.

import { make, one, PAGE } from "./page.js";
import { noteDownload } from "./storage.js";

const LARGEST = 50e6; // bytes
const PLACEHOLDER = "Write your answer here.";
const textOf = ({ source }) => [source ?? ""].flat().join("").replace(/\r\n?/g, "\n");
const idOf = (cell) => cell.id ?? cell.metadata?.id; // Colab keeps it in the metadata

function withAnswers(cells) {
  const notebook = structuredClone(PAGE.notebook);
  for (const { index, label, draft } of cells) {
    if (draft.record.text === null) continue;
    notebook.cells[index].source = label ? `${label}\n\n${draft.text}` : draft.text;
  }
  return `${JSON.stringify(notebook, null, 1)}\n`;
}

// For each of the page's cells, the one in the file that has its id, or else its first line.
function counterparts(cells, theirs) {
  const found = new Map();
  const tests = [
    ({ index }, each) => idOf(each) === PAGE.notebook.cells[index].id,
    ({ source }, each) => source && textOf(each) === source,
    ({ label, problem }, each) =>
      label
        ? textOf(each).startsWith(label)
        : problem && `\n${textOf(each)}`.includes(`\ndef ${problem}(`),
  ];
  for (const test of tests) {
    for (const cell of cells.filter((cell) => ![...found.values()].includes(cell))) {
      const kind = cell.label ? "markdown" : "code";
      const own = theirs.find((it) => !found.has(it) && it.cell_type === kind && test(cell, it));
      if (own) found.set(own, cell);
    }
  }
  return found;
}

// Code that was added in Jupyter joins the cell before it, and so does text after a written answer.
function answersIn(theirs, cells) {
  const found = counterparts(cells, theirs);
  if (![...found.values()].some(({ problem, label }) => problem || label)) return null;
  const given = new Set(PAGE.notebook.cells.flatMap((cell) => [cell.id, textOf(cell)]));
  const texts = new Map();
  let [code, written, unplaced] = [cells.find(({ feeds }) => feeds), null, 0];
  for (const each of theirs) {
    let [cell, text] = [found.get(each), textOf(each)];
    if (cell) {
      if (cell.label) text = text.replace(cell.label, "").replace(PLACEHOLDER, "").trim();
      [code, written] = [cell.feeds ? cell : code, cell.label ? cell : null];
    } else if (given.has(idOf(each)) || given.has(text)) written = null;
    else if (text.trim() && idOf(each) !== "set-up") {
      cell = each.cell_type === "code" ? code : written;
      if (!cell) unplaced++;
    }
    if (cell) texts.set(cell, [...(texts.get(cell) ?? []), text]);
    if (Object.keys(each.attachments ?? {}).length) unplaced++;
  }
  return { texts, unplaced };
}

async function load(file, cells) {
  const unchanged = "Nothing was changed.";
  if (file.size > LARGEST) return `${file.name} is too large for a notebook. ${unchanged}`;
  let answers;
  try {
    answers = answersIn(JSON.parse(await file.text()).cells, cells);
  } catch {
    return `${file.name} is not a notebook, or is damaged. ${unchanged}`;
  }
  if (!answers) return `${file.name} has none of this set's problems. ${unchanged}`;
  for (const [{ draft, label }, parts] of answers.texts) {
    draft.replace(parts.filter(Boolean).join(label ? "\n\n" : "\n\n\n"));
  }
  const rest = ` ${answers.unplaced} of its notes or pictures have no place here: keep the file.`;
  const kept = "What it replaced is under “Your earlier versions”. “Check all” counts its points.";
  return `${file.name} is loaded. ${kept}${answers.unplaced ? rest : ""}`;
}

export function setUpNotebook(cells, runner) {
  const [picker, report] = [one(".work input"), one(".work [role=status]")];
  one(".work .download").onclick = () => {
    for (const { draft } of cells) draft.refresh();
    const file = new Blob([withAnswers(cells)], { type: "application/x-ipynb+json" });
    const download = `${PAGE.path.split("/").at(-1)}.ipynb`;
    make("a", { href: URL.createObjectURL(file), download }).click();
    noteDownload();
  };
  one(".work .check-all").onclick = async ({ target }) => {
    [target.disabled, report.textContent] = [true, "Checking…"];
    report.textContent = await runner.checkAll();
    target.disabled = false;
  };
  one(".work .load").onclick = () => picker.click();
  picker.onchange = async () => {
    if (picker.files.length) report.textContent = await load(picker.files[0], cells);
    picker.value = "";
  };
}
