// The browser's storage, with an entry for each cell, so that two tabs can change different ones.
//
// An entry's name is the JSON of ["course-book", 1, the book's path, the page's, the cell's key],
// and its value that of a record (see drafts.js). This is a stored format.

import { addressOf, alertOf } from "./page.js";

const REFUSED =
  "This browser is not keeping your work, because its storage is switched off or full. " +
  "Download your notebook, or copy your code, before you leave this page.";
const unkept = new Map(); // what the browser refused, which lasts only as long as the page
let isAtRisk = false;
let persisting = null;
let isReady = location.protocol !== "file:";

// Chromium silently keeps nothing for a page from the disk that opens its storage before the
// browser has answered it once.
export async function storageIsReady() {
  if (!isReady) await window.navigator.storage?.persisted?.().catch(() => false);
  isReady = true;
}

const nameOf = (...names) =>
  JSON.stringify(["course-book", 1, new URL(addressOf("")).pathname, ...names]);

function readEntry(name) {
  try {
    return JSON.parse(unkept.get(name) ?? localStorage.getItem(name));
  } catch {
    return null;
  }
}

function writeEntry(name, value) {
  try {
    localStorage.setItem(name, JSON.stringify(value));
    unkept.delete(name);
  } catch {
    unkept.set(name, JSON.stringify(value));
  }
}

export const preference = (topic) => (isReady ? readEntry(nameOf(topic)) : null);
export const prefer = (topic, value) => writeEntry(nameOf(topic), value);
export const readRecord = (path, key) => readEntry(nameOf(path, key));

export function writeRecord(path, key, record) {
  writeEntry(nameOf(path, key), record);
  // Unless it grants this, a browser may evict the work. Firefox asks the reader, so not sooner.
  persisting ??= window.navigator.storage?.persist?.().catch(() => false);
  const refused = [...unkept.keys()].some((name) => name.startsWith(startOf(path)));
  if (refused !== isAtRisk) alertOf("storage", refused && REFUSED);
  isAtRisk = refused;
}

const startOf = (path) => `${nameOf(path).slice(0, -1)},`;

export function storedKeys(path) {
  try {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(startOf(path)));
    return names.map((name) => JSON.parse(name).at(-1)).sort();
  } catch {
    return [];
  }
}

export function noteDownload() {
  isAtRisk = false;
}

// Calls `changed` whenever another tab may have written. A page in the history hears no events.
export function watchStorage(changed) {
  for (const event of ["storage", "pageshow", "focus"]) window.addEventListener(event, changed);
  window.addEventListener("beforeunload", (event) => isAtRisk && event.preventDefault());
}
