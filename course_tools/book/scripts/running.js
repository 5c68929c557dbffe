// Which cells Python runs, and when. Nothing of an exercise runs until the reader asks.

import { Outputs } from "./outputs.js";
import { button, make, one, PAGE, whenNear } from "./page.js";
import { Python } from "./python.js";
import { replay } from "./replay.js";

const HEAVY = "This lab is slow in a browser, which lacks numpy's fast matrix routines.";
const LEFT_OUT =
  "Your code is kept. The cells below will run without this one until you change it.";
const PRINTED = "On the case that was stopped, your answer began by printing:";
const SLOW_SHOW =
  "Your points are counted. What follows only shows your code at work, and is slow in a browser. " +
  "You may stop it.";

export class Runner {
  // `unavailable` is told why, if Python cannot start.
  constructor(cells, unavailable) {
    Object.assign(this, { cells, python: new Python(unavailable), tidied: Promise.resolve() });
    for (const cell of cells) {
      const move = (...what) => this.move(cell, ...what);
      cell.outputs = new Outputs(one(".outputs", cell.box) ?? make("div"), move);
      cell.notice = cell.outputs.box.parentNode?.appendChild(make("p", { className: "notice" }));
      if (cell.heavy) this.keepRecording(cell);
      this.sleep(cell);
    }
  }

  say(cell, ...words) {
    cell.notice?.replaceChildren(...words);
  }

  keepRecording(cell) {
    const figure = one("[data-recording]", cell.box);
    const show = async () => cell.outputs.shown.push({ remove: await replay(figure) });
    if (figure) whenNear(figure, show);
    const wake = button("Run it here anyway", () => this.run([cell]), "anyway");
    this.say(cell, `${HEAVY} `, wake);
  }

  // A lecture's lab wakes as it comes into view, but never ahead of a run that the reader asked for.
  sleep(cell) {
    cell.life = 0;
    if (cell.wakes) whenNear(cell.box, () => this.tidied.then(() => cell.life || this.wake(cell)));
  }

  // Those above it that are asleep must run anyway, so they wake too.
  wake(cell) {
    if (this.python.isAbsent) return;
    const upTo = this.cells.slice(0, this.cells.indexOf(cell)).filter((each) => this.feeds(each));
    const asleep = upTo.findLastIndex((each) => each.life === this.python.life) + 1;
    this.run([...upTo.slice(asleep), cell]);
  }

  feeds(cell) {
    return cell.feeds && cell.stoppedAt !== cell.draft.text;
  }

  // At the reader's wish. In a set, the cells that stand right below, such as its check, run too.
  async start(cell) {
    if (cell.isRunning) {
      if (cell.ran === cell.draft.text) return;
      this.python.stop(); // the text that was mended may never end
      this.tidied = new Promise((resolve) => setTimeout(resolve));
      await this.tidied; // until its run has been tidied away
    }
    if (PAGE.notebook) return this.run(this.withThoseBelow(cell));
    await this.run([cell]);
    const below = this.cells.slice(this.cells.indexOf(cell) + 1);
    for (const each of below) this.sleep(each); // they may use what changed
  }

  withThoseBelow(cell) {
    const [group, below] = [[cell], this.cells.slice(this.cells.indexOf(cell) + 1)];
    while (below[0]?.box === group.at(-1).box.nextElementSibling) group.push(below.shift());
    return group;
  }

  // Without the demonstrations, which can take minutes. Resolves to a sentence for the reader.
  async checkAll() {
    const answers = this.cells.filter(
      ({ problem, draft }) => problem && draft.text !== draft.source,
    );
    if (!answers.length) return "There is no answer to check yet.";
    if (this.cells.some((cell) => cell.isRunning)) return "A cell is running. Wait, or stop it.";
    const run = (group) => this.run(group, (cell) => cell.check || cell.draft.text);
    const faults = [];
    for (const cell of answers) {
      const checker = this.cells.findLast(({ checks }) => checks.includes(cell.problem));
      const group = this.withThoseBelow(cell);
      let why = await run(group);
      if (checker && !group.includes(checker)) why ||= await run([checker]);
      if (why) return `${why} Checking got as far as ${cell.problem}.`;
      if (!checker) faults.push(`${cell.problem} (which no cell checks)`);
      else if (cell.draft.record.earned !== cell.version) faults.push(cell.problem);
    }
    if (!faults.length) return "Every answer that you have written passed.";
    return `Did not pass: ${faults.join(", ")}.`;
  }

  // Resolves to "" when the cells have run, or to why they were cut short.
  async run(group, textOf = (cell) => cell.draft.text) {
    const { python, cells } = this;
    const above = cells.slice(0, cells.indexOf(group[0])).filter((each) => this.feeds(each));
    const texts = new Map(cells.map((cell) => [cell, textOf(cell)]));
    const sent = (cell) => ({ key: cell.key, source: texts.get(cell) });
    for (const cell of group) {
      Object.assign(cell, { life: python.life, stoppedAt: null, isRunning: true, group });
      cell.ran = texts.get(cell);
      this.say(cell);
      cell.outputs.begin();
      cell.showState?.();
    }
    if (!python.isReady) this.say(group.at(-1), "Python is starting, which takes a few seconds.");
    else if (python.isBusy) this.say(group.at(-1), "Waiting for another cell to finish.");
    const isOurs = (cell) => cell?.group === group; // until a later run is asked of it
    const judged = new Set();
    const judge = (problem, earned) => {
      const answer = cells.find((cell) => cell.problem === problem);
      answer?.draft.judge(texts.get(answer), earned ? answer.version : "");
      return answer && earned;
    };
    let current = null; // the cell that Python is in
    let passed = 0; // a timer, which starts when an answer earns its points
    let held = ""; // what an answer has printed on the case that `check` is trying
    const hear = (event) => {
      const cell = cells.find(({ key }) => key === event.key);
      // An answer that passed may since have lost something that it needs from a cell above.
      if (event.kind === "error" && group.includes(cell)) {
        const isBooks = [cell.source, cell.check].includes(texts.get(cell));
        const doubted = [cell.problem, ...(isBooks ? cell.checks : [])];
        for (const problem of doubted) if (problem && !judged.has(problem)) judge(problem, false);
      }
      if (event.kind === "began") {
        if (!current) this.say(group.at(-1));
        if (isOurs(current)) current.outputs.end();
        current = cell;
      } else if (event.kind === "verdict") {
        judged.add(event.problem);
        const isEarned = judge(event.problem, event.earned);
        if (isEarned) passed ||= setTimeout(() => this.say(cell, SLOW_SHOW), 2500);
      } else if (event.kind === "held") held = event.text;
      else if (isOurs(cell)) cell.outputs.add(event);
      else if (!group.includes(cell)) {
        this.say(group[0], `${whereIs(cell)} failed: ${event.text.split("\n").at(-1)}`);
      }
    };
    const why = await python.ask({ above: above.map(sent), cells: group.map(sent) }, hear);
    clearTimeout(passed);
    if (held) current.outputs.add({ kind: "text", text: `${PRINTED}\n${held}` });
    if (passed) this.say(group.at(-1));
    for (const cell of group.filter(isOurs)) {
      cell.isRunning = false;
      cell.showState?.();
      // A lab that was not reached, since a cell above it failed, gets a turn of its own.
      const isOwed = !why && cell.wakes && group.indexOf(cell) > group.indexOf(current);
      // A lecture keeps its pictures. In a set, an old verdict would seem to be on the new text.
      if (!isOwed && (!why || PAGE.notebook)) cell.outputs.end();
      if (isOwed || why) cell.outputs.abandon();
      if (isOwed) this.sleep(cell);
    }
    if (why) this.stopped(group, current, why, texts.get(current));
    return why;
  }

  // The cell that Python was in may never end. It is not run again unless the reader asks.
  stopped(group, culprit, why, text) {
    for (const cell of group) {
      this.say(cell);
      if (cell !== culprit) this.sleep(cell);
    }
    if (!culprit) return this.say(group[0], why);
    culprit.stoppedAt = text;
    const again = button("Run again", () => this.start(culprit));
    const words = culprit.feeds && text ? `${why} ${LEFT_OUT} ` : `${why} Your code is kept. `;
    this.say(culprit, words, again);
    if (group.length && !group.includes(culprit)) {
      this.say(group[0], `${why} ${whereIs(culprit)} was running.`);
    }
  }

  async move(cell, number, request, show) {
    if (cell.isRunning && cell.outputs.isOld) return; // this lab is about to be replaced
    if (cell.life !== this.python.life) return this.run([cell]); // the Python that made it has gone
    const why = await this.python.ask({ key: cell.key, number, request }, show);
    if (!why) return;
    cell.outputs.abandon();
    this.stopped([], cell, why, cell.stoppedAt);
  }
}

const whereIs = ({ problem }) => (problem ? `Your cell for ${problem}, above,` : "A cell above");
