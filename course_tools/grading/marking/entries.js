// What this marker has typed: kept in the browser at each key, and saved as a file to send back.
//
// An entry that has been in a file never changes. A new one takes its place, and lists in
// `replaces` all that the marker could see, so that the grader can tell a change from a conflict.

const keyOf = (work) => `${work.who} ${work.item}`;
export const shown = (points) => String(Math.round(100 * points) / 100);

function newId() {
  const bytes = window.crypto.getRandomValues(new Uint8Array(6));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// A page from the disk can run before Chromium has registered it. If it opens its storage then, it
// gets an empty one that keeps nothing, with no error. Any answer from the browser comes later.
export async function storageIsReady() {
  await window.navigator.storage?.persisted?.().catch(() => false);
}

export class Entries {
  constructor(about, sections) {
    this.about = about;
    this.worth = new Map(sections.map(({ item, points }) => [item, points]));
    const whose = `${about.folder}${about.copy}/${about.marker}`;
    this.prefix = `course marks/${whose}/`;
    this.placeKey = `course marking place/${whose}`;
    this.held = new Map();
    this.unstored = new Set(); // the keys that the browser refused to keep
    this.isKept = true;
    this.read();
  }

  // Another tab may have written in the meantime.
  read(keys) {
    try {
      const storage = window.localStorage;
      for (const stored of keys ?? Object.keys(storage)) {
        const key = stored.slice(this.prefix.length);
        if (!stored.startsWith(this.prefix) || this.unstored.has(key)) continue;
        if (storage.getItem(stored)) this.held.set(key, JSON.parse(storage.getItem(stored)));
      }
    } catch {
      this.isKept = false;
    }
  }

  put(entry) {
    this.held.set(keyOf(entry), entry);
    try {
      window.localStorage.setItem(this.prefix + keyOf(entry), JSON.stringify(entry));
      this.unstored.delete(keyOf(entry));
    } catch {
      this.unstored.add(keyOf(entry));
      this.isKept = false;
    }
  }

  // The card that is being typed on, so that a tab that closes opens there again.
  setUnfinished(card) {
    try {
      window.localStorage.setItem(this.placeKey, card ? keyOf(card) : "");
    } catch {
      this.isKept = false;
    }
  }

  unfinished(cards) {
    const key = this.isKept && window.localStorage.getItem(this.placeKey);
    return cards.find((card) => keyOf(card) === key);
  }

  // The marker's own entry, until a page comes that knows of it.
  pending(card) {
    const entry = this.held.get(keyOf(card));
    if (!entry || (entry.saved && card.sources.includes(entry.id))) return undefined;
    const worth = this.worth.get(card.item);
    if (entry.outOf === worth || !entry.mark) return entry;
    // It was typed on an earlier page, when the item had other points.
    const mark = (entry.mark * worth) / entry.outOf;
    return { ...entry, mark, typed: shown(mark) };
  }

  current(card) {
    const { mark, comment, ticks } = card;
    return this.pending(card) ?? { typed: mark === null ? "" : shown(mark), mark, comment, ticks };
  }

  change(card, changes) {
    const outOf = this.worth.get(card.item);
    this.read([this.prefix + keyOf(card)]);
    const before = this.held.get(keyOf(card));
    const id = before && !before.saved ? before.id : newId();
    const seen = new Set([...card.sources, ...(before ? [before.id, ...before.replaces] : [])]);
    seen.delete(id);
    const { who, item, version } = card;
    const fixed = { id, who, item, version, outOf, replaces: [...seen], saved: false };
    const entry = { ...this.current(card), ...changes, ...fixed };
    this.put({ ...entry, mark: numberIn(entry.typed, outOf) });
    this.setUnfinished(card);
  }

  get unsaved() {
    return [...this.held.values()].filter((entry) => !entry.saved).length;
  }

  // Every entry, also those saved before, so that the latest file is always enough.
  toFile() {
    this.read();
    const entries = [...this.held.values()].filter((entry) => !isMistyped(entry));
    for (const entry of entries) this.put({ ...entry, saved: true });
    this.setUnfinished(null);
    return JSON.stringify({ ...this.about, entries }, null, 1);
  }

  // Returns what to tell the marker.
  fromFile(text) {
    let file;
    try {
      file = JSON.parse(text);
    } catch {
      return "That is not a file of marks.";
    }
    if (file?.kind !== this.about.kind) return "That is not a file of marks.";
    if (file.folder !== this.about.folder) return "Those marks are for another set or class.";
    if (file.marker !== this.about.marker) return `Those marks are ${file.marker}'s.`;
    this.read();
    let differing = 0;
    for (const entry of file.entries) {
      const own = this.held.get(keyOf(entry));
      if (!own || entry.replaces.includes(own.id)) this.put({ ...entry, saved: true });
      else if (own.id !== entry.id && !own.replaces.includes(entry.id)) differing += 1;
    }
    const kept = differing ? ` For ${differing}, what you typed in this browser stays.` : "";
    return `Opened ${file.entries.length} marks.${kept}`;
  }
}

function numberIn(typed, most) {
  const text = typed.normalize("NFKC").trim().replace(",", ".");
  return /^(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= most ? Number(text) : null;
}

export const isMistyped = (entry) => entry.mark === null && entry.typed.trim() !== "";
