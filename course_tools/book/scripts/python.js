// Python in a worker (see worker/). Requests are answered in the order in which they were made.
//
// A plain static host allows no shared memory, through which Python could be interrupted. So to
// stop it is to end the worker and start another.

import { addressOf, one, PAGE } from "./page.js";

const ABSENT = "Python did not start.";

export class Python {
  // `unavailable` is told why, if Python cannot start.
  constructor(unavailable) {
    Object.assign(this, { unavailable, pill: one(".python"), life: 0 });
    this.pill.hidden = false;
    one("button", this.pill).onclick = () => this.stop();
    this.start();
  }

  start() {
    const { worker, runtime, archive, large } = PAGE.python;
    this.worker = new Worker(addressOf(worker), { type: "module" });
    this.worker.onmessage = ({ data }) => this.receive(data);
    this.worker.onerror = () => this.receive({ kind: "broken", text: "its script did not load" });
    Object.assign(this, { waiting: [], isReady: false, life: this.life + 1 });
    const files = Object.entries(large).map(([path, address]) => [path, addressOf(address)]);
    const places = { runtime: addressOf(runtime), archive: addressOf(archive) };
    this.ask({ ...places, large: Object.fromEntries(files) }, () => {});
  }

  get isBusy() {
    return this.waiting.length > 0;
  }

  // Resolves to "" when Python has finished, or to why it never will.
  ask(message, listener) {
    return new Promise((resolve) => {
      if (this.isAbsent) return resolve(ABSENT);
      this.waiting.push({ listener, resolve });
      this.worker.postMessage(message);
      if (this.waiting.length === 1) this.show();
    });
  }

  receive(event) {
    if (event.kind === "done") {
      this.isReady = true;
      this.waiting.shift().resolve("");
      this.show();
    } else if (event.kind !== "broken") this.waiting[0].listener(event);
    else if (this.isReady) this.restart(`Python broke down: ${event.text.slice(-300)}`);
    else {
      this.end();
      this.isAbsent = true;
      this.unavailable(event.text.slice(-200));
      for (const { resolve } of this.waiting.splice(0)) resolve(ABSENT);
    }
  }

  end() {
    this.worker.onmessage = this.worker.onerror = null;
    this.worker.terminate();
  }

  stop() {
    this.restart("Stopped.");
  }

  restart(why) {
    if (this.isAbsent) return;
    const unanswered = this.waiting;
    this.end();
    this.start();
    for (const { resolve } of unanswered) resolve(why);
  }

  // Brief work is not announced, or the words would flicker at each move of a slider.
  show() {
    const say = (state, words) => {
      if (this.pill.dataset.state === state) return;
      this.pill.dataset.state = state;
      one("span", this.pill).textContent = words;
      one("button", this.pill).hidden = state !== "busy";
    };
    clearTimeout(this.timer);
    if (!this.isReady) return say("starting", "Starting Python");
    say("ready", "Python is ready");
    if (this.isBusy) this.timer = setTimeout(() => say("busy", "Running"), 600);
  }
}
