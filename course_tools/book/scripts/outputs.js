// What stands below a cell: its text, verdicts, figures and labs, as the worker reports them.

import { placeLab } from "./labs.js";
import { make } from "./page.js";

export class Outputs {
  // `move` is given a lab's number, what was moved, and the function that shows the answer.
  constructor(box, move) {
    Object.assign(this, { box, move, shown: [], isOld: true });
  }

  // The old outputs stay until there are new ones, so that the page does not jump in between.
  begin() {
    this.isOld = true;
    this.box.ariaBusy = true;
  }

  end() {
    this.clearIfOld();
    this.box.ariaBusy = false;
  }

  // The outputs stay, and no move that their labs are waiting on will be answered.
  abandon() {
    for (const { dropMoves } of this.shown) dropMoves?.();
    this.box.ariaBusy = false;
  }

  clearIfOld() {
    if (!this.isOld) return;
    for (const { remove } of this.shown.splice(0)) remove();
    this.box.replaceChildren();
    this.isOld = false;
  }

  add(event) {
    this.clearIfOld();
    const { box } = this;
    if (event.kind === "text") this.print(event.text);
    else if (event.kind === "error") box.append(make("pre", { className: "error" }, event.text));
    else if (event.kind === "html") {
      box.append(make("div", { className: "scrolls", role: "status", innerHTML: event.html }));
    } else {
      const figure = box.appendChild(make("figure", { className: `live-${event.kind}` }));
      const lab = placeLab(figure, event, (request) => this.move(event.number, request, lab.show));
      this.shown.push(lab);
    }
  }

  // After a carriage return, as from a progress bar, the last line is written anew.
  print(text) {
    if (!this.box.lastChild?.matches(".printed")) {
      this.box.append(make("pre", { className: "printed" }));
    }
    const printed = this.box.lastChild;
    const returns = text.includes("\r") || printed.lastChild?.data.endsWith("\r");
    if (!returns) return printed.append(text);
    const lines = (printed.textContent + text).split("\n");
    printed.textContent = lines.map((line) => line.split(/\r(?!$)/).pop()).join("\n");
  }
}
