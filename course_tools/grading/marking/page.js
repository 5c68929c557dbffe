// The marking page. Only HTML that the grader has cleaned is set as HTML; what is typed is text.
import { Cards } from "./cards.js";
import { Entries, isMistyped, shown, storageIsReady } from "./entries.js";

const $ = (id) => document.getElementById(id);
const data = (element) => JSON.parse(element.textContent);
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const [MOST_COMMENTS, MOST_MEMBERS] = [8, 100];

await storageIsReady();
const sections = data($("sections"));
const entries = new Entries(data($("about")), sections);
const listed = Array.from(document.querySelectorAll("script.card"), data);
const cards = new Cards(sections, listed, entries);
let card;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function open(next) {
  if (card) entries.setUnfinished(null);
  card = next;
  const section = cards.section(card);
  window.history.replaceState(null, "", `#${card.item}/${encodeURIComponent(card.who)}`);
  $("title").textContent = card.title;
  $("work").innerHTML = card.html;
  showMembers(cards.members(card));
  if ($("who")) {
    $("who").hidden = card.who.includes(":");
    $("who").href = `work/${card.who}.html`;
  }
  for (const part of ["asked", "opening", "model"]) {
    $(part).innerHTML = section[part];
    ($(part).closest("details") ?? $(part)).hidden = !section[part];
  }
  $("criteria").replaceChildren(...section.criteria.map(criterionButton));
  $("most").textContent = `/ ${shown(section.points)}`;
  $("said").textContent = "";
  fillIn();
  window.scrollTo(0, 0);
  toTheMark();
  $("strip").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

function showMembers(members) {
  for (const member of members.splice(0, MOST_MEMBERS)) {
    const own = entries.current(member).mark;
    const label = own === null ? "Mark this one alone" : `Has its own mark: ${shown(own)}`;
    const button = make("button", { onclick: () => open(member) }, label);
    const work = make("div", { innerHTML: member.html });
    $("work").append(
      make("div", { className: "member" }, make("h3", {}, member.title, button), work),
    );
  }
  if (!members.length) return;
  const more = make("button", {}, `Show more of the other ${members.length}`);
  more.onclick = () => {
    more.remove();
    showMembers(members);
  };
  $("work").append(more);
}

function criterionButton(criterion, k) {
  const half = make("button", { className: "half", title: "Half of it", tabIndex: -1 }, "½");
  const whole = make("button", { className: "whole", tabIndex: -1 });
  whole.append(make("kbd", {}, LETTERS[k] ?? ""), make("span", { innerHTML: criterion.html }));
  whole.append(make("b", {}, shown(criterion.points)));
  whole.onclick = () => tick(k, 1);
  half.onclick = () => tick(k, 0.5);
  return make("li", {}, whole, half);
}

function tick(k, share) {
  const { criteria, points } = cards.section(card);
  if (!criteria[k]) return;
  const before = entries.current(card).ticks;
  const ticks = Object.fromEntries(criteria.map(({ id }) => [id, before[id] ?? 0]));
  ticks[criteria[k].id] = ticks[criteria[k].id] === share ? 0 : share;
  const sum = criteria.reduce((total, one) => total + one.points * ticks[one.id], 0);
  change({ ticks, typed: String(Math.min(points, Number(shown(sum)))) });
  fillIn();
  toTheMark();
}

// Not on a touch screen, where a keyboard would cover the answer.
function toTheMark() {
  if (window.matchMedia("(pointer: coarse)").matches) return;
  $("mark").focus({ preventScroll: true });
  $("mark").select();
}

function change(changes) {
  entries.change(card, changes);
  $("said").textContent = "";
  refresh();
}

function fillIn() {
  const now = entries.current(card);
  [$("mark").value, $("comment").value] = [now.typed, now.comment];
  refresh();
}

function refresh() {
  const [now, section] = [entries.current(card), cards.section(card)];
  section.criteria.forEach(({ id }, k) => {
    const [whole, half] = $("criteria").children[k].children;
    whole.setAttribute("aria-pressed", now.ticks[id] === 0.5 ? "mixed" : now.ticks[id] === 1);
    half.setAttribute("aria-pressed", now.ticks[id] === 0.5);
  });
  $("alert").hidden = !cards.alert(card);
  $("alert-text").textContent = cards.alert(card);
  $("keep").hidden = now.mark === null;
  $("mark").setAttribute("aria-invalid", isMistyped(now));
  $("hint").textContent = hint(now, section);
  showComments();
  showProgress();
  showStrip();
}

function hint(now, section) {
  if (isMistyped(now)) return `Type a number from 0 to ${shown(section.points)}.`;
  const forWhom = cards.members(card).length ? "For each in the group. " : "";
  if (now.mark !== null) return forWhom + (entries.pending(card) ? "" : `From ${card.by}.`);
  if (card.otherwise === null) return "";
  return `${forWhom}Left empty, it earns ${shown(cards.otherwise(card))}.`;
}

// Those used before, narrowed down by the line that is being typed.
function showComments() {
  const lines = $("comment").value.split("\n");
  const unused = cards.comments(card.item).filter((text) => !lines.some((l) => l.trim() === text));
  const begun = lines.at(-1).trim().toLowerCase();
  const fitting = begun ? unused.filter((text) => text.toLowerCase().includes(begun)) : [];
  const before = (fitting.length ? lines.slice(0, -1) : lines).filter((line) => line.trim());
  const buttons = (fitting.length ? fitting : unused).slice(0, MOST_COMMENTS).map((text) => {
    const onclick = () => {
      change({ comment: [...before, text].join("\n") });
      fillIn();
      $("comment").focus();
    };
    return make("button", { onclick, title: text }, text);
  });
  $("comments").replaceChildren(...buttons);
}

function showProgress() {
  const toDo = cards.all.filter((one) => cards.isToDo(one));
  $("progress").textContent = toDo.length ? `${toDo.length} to do` : "All done";
  $("save").textContent = entries.unsaved ? `Save marks (${entries.unsaved} new)` : "Save marks";
  $("unkept").hidden = entries.isKept;
  const tabs = cards.sections.map(({ item, title }) => {
    const left = toDo.filter((one) => one.item === item);
    const onclick = () => open(left[0] ?? cards.stops.find((one) => one.item === item));
    const count = left.length ? [make("b", {}, String(left.length))] : [];
    return make(
      "button",
      { onclick, title, ariaCurrent: String(item === card.item) },
      item,
      ...count,
    );
  });
  $("tabs").replaceChildren(...tabs);
}

// There can be thousands of squares, so they are made once for each item and then only updated.
function showStrip() {
  const stops = cards.stops.filter((one) => one.item === card.item);
  const here = cards.stopOf(card);
  if ($("strip").dataset.item !== card.item) {
    const square = (one) => make("button", { onclick: () => open(one), tabIndex: -1 });
    $("strip").replaceChildren(...stops.map(square));
    $("strip").dataset.item = card.item;
  }
  Array.from($("strip").children).forEach((square, k) => {
    const [state, isHere] = [cards.state(stops[k]), String(stops[k] === here)];
    if (square.className === state && square.ariaCurrent === isHere) return;
    const title = `${stops[k].title}, ${state}`;
    Object.assign(square, { className: state, ariaCurrent: isHere, title });
  });
  $("place").textContent = `${stops.indexOf(here) + 1} of ${stops.length}`;
}

function move(step) {
  if (isMistyped(entries.current(card))) return $("mark").select();
  const stop = cards.stopOf(card);
  const next = stop === card ? cards.stops[cards.stops.indexOf(card) + step] : stop;
  const left = step > 0 && cards.all.find((one) => one !== card && cards.isToDo(one));
  if (next || left) open(next || left);
  else if (step > 0) $("said").textContent = "That was the last. Now save your marks.";
}

function save() {
  const file = new window.Blob([entries.toFile()], { type: "application/json" });
  const download = `marks-${entries.about.set}-${entries.about.marker}.json`;
  make("a", { href: window.URL.createObjectURL(file), download }).click();
  const mistyped = cards.all.filter((one) => isMistyped(entries.current(one)));
  if (mistyped.length) open(mistyped[0]);
  const left = mistyped.length ? ` It leaves out ${mistyped.length} whose mark is no number.` : "";
  $("said").textContent = `Saved as ${download}.${left} ${$("save").dataset.then}`;
  refresh();
}

// With another alphabet switched on, a key is known by its place.
function letterOf({ key, code }) {
  if (/^[a-z]$/i.test(key)) return key.toLowerCase();
  return /^\p{L}/u.test(key) ? /^Key(.)$/.exec(code)?.[1].toLowerCase() : undefined;
}

function onMarkKey(event) {
  // A letter after typed digits is a slip, which must not replace the mark.
  const { value, selectionStart, selectionEnd } = $("mark");
  const isTyping = selectionEnd - selectionStart < value.length;
  if (event.key === "Enter") move(event.shiftKey ? -1 : 1);
  else if (event.key === "ArrowDown") move(1);
  else if (event.key === "ArrowUp") move(-1);
  else if (letterOf(event) && !isTyping && !(event.ctrlKey || event.metaKey || event.altKey)) {
    tick(LETTERS.indexOf(letterOf(event)), event.shiftKey ? 0.5 : 1);
  } else return;
  event.preventDefault();
}

function onCommentKey(event) {
  const { value, selectionStart } = $("comment");
  if (event.isComposing) return;
  if (event.key === "Enter" && !event.shiftKey) move(1);
  else if (event.key === "ArrowDown" && selectionStart === value.length) {
    $("comments").firstChild?.focus();
  } else return;
  event.preventDefault();
}

function onReusedKey(event) {
  if (event.key === "ArrowDown") event.target.nextSibling?.focus();
  else if (event.key === "ArrowUp") (event.target.previousSibling ?? $("comment")).focus();
  else return;
  event.preventDefault();
}

function enlarge(event) {
  const picture = event.target.closest(".picture")?.firstChild;
  if (!picture) return;
  event.preventDefault();
  $("large").replaceChildren(make("img", { src: picture.src, alt: picture.alt }));
  $("large").showModal();
}

function named() {
  const [item, who] = window.location.hash.slice(1).split("/").map(decodeURIComponent);
  return cards.all.find((one) => one.item === item && (!who || one.who === who));
}

function start() {
  $("mark").oninput = () => change({ typed: $("mark").value });
  $("comment").oninput = () => change({ comment: $("comment").value });
  $("mark").onkeydown = onMarkKey;
  $("comment").onkeydown = onCommentKey;
  $("comments").onkeydown = onReusedKey;
  $("keep").onclick = () => {
    change({});
    toTheMark();
  };
  $("previous").onclick = () => move(-1);
  $("next").onclick = () => move(1);
  $("save").onclick = save;
  $("load").onclick = () => $("file").click();
  $("file").onchange = async () => {
    $("said").textContent = entries.fromFile(await $("file").files[0].text());
    $("file").value = "";
    fillIn();
  };
  $("work").onclick = enlarge;
  $("large").onclick = () => $("large").close();
  document.onkeydown = (event) => {
    if (letterOf(event) !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save();
  };
  window.onhashchange = () => open(named() ?? card);
  window.onstorage = (event) => {
    entries.read(event.key ? [event.key] : undefined);
    fillIn();
  };
  window.onbeforeunload = (event) => {
    if (!entries.isKept && entries.unsaved) event.preventDefault();
  };
  const toDo = cards.all.find((one) => cards.isToDo(one));
  open(named() ?? entries.unfinished(cards.all) ?? toDo ?? cards.stops[0]);
}

$("nothing").hidden = cards.all.length > 0;
if (cards.all.length) {
  for (const part of document.querySelectorAll(".with-cards")) part.hidden = false;
  start();
}
