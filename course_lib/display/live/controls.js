// The inputs around the pictures: sliders and menus, the player, and the legend.

import { drawSign } from "./marks.js";

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function makeField({ name, label, kind, options }, move) {
  const slider = kind === "slider";
  const input = slider
    ? element("input", { type: "range", max: options.length - 1 })
    : element("select", {}, ...options.map((text, value) => element("option", { value }, text)));
  const reading = element("output", { hidden: !slider, ariaHidden: "true" });
  const show = (position, text = options[position]) => {
    if (input.value !== String(position)) input.value = position;
    if (reading.value !== text) reading.value = input.ariaValueText = text;
  };
  input.ariaLabel = label;
  input.oninput = () => {
    show(input.value);
    move(name, Number(input.value));
  };
  const row = element("label", {}, element("span", {}, label), input, reading);
  return { name, show, row };
}

// Fields in columns, whose tracks are long enough for the mouse to stop at every notch.
export function makeGroup(controls, rows) {
  const notches = Math.max(0, ...controls.map((control) => control.options.length));
  const group = element("div", { className: "controls" }, ...rows);
  group.style.setProperty("--track", `${Math.max(100, 18 + 1.05 * notches)}px`);
  return group;
}

// Play, pause, step and scrub. `now` is Infinity while it rests at the end.
export function makePlayer(draw) {
  const player = { now: null, steps: 0, request: 0 };
  const scrub = element("input", { type: "range", ariaLabel: "Step" });
  const reading = element("output");
  const shown = () => Math.min(player.now, player.steps);
  const goTo = (step) => {
    player.now = step >= player.steps ? Infinity : Math.max(step, 0);
    draw();
  };
  const jumpTo = (step) => {
    player.pause();
    goTo(step);
  };
  player.pause = () => {
    cancelAnimationFrame(player.request);
    player.request = 0;
    play.textContent = "Play";
  };
  const start = () => {
    const [first, began] = [player.now === Infinity ? 0 : player.now, performance.now()];
    const tick = () => {
      goTo(first + Math.floor(((performance.now() - began) * Math.max(player.steps, 24)) / 6000));
      if (player.now === Infinity) player.pause();
      else player.request = requestAnimationFrame(tick);
    };
    play.textContent = "Pause";
    tick();
  };
  const play = element(
    "button",
    { className: "play", onclick: () => (player.request ? player.pause() : start()) },
    "Play",
  );
  const stepper = (text, by) => element("button", { onclick: () => jumpTo(shown() + by) }, text);
  scrub.oninput = () => jumpTo(Number(scrub.value));
  player.row = element(
    "div",
    { className: "player" },
    play,
    stepper("Back", -1),
    stepper("Next", 1),
    scrub,
    reading,
  );
  player.show = (panels) => {
    const timed = panels.flatMap((panel) => panel.marks).filter((mark) => mark.timed);
    player.steps = scrub.max = Math.max(0, ...timed.map((mark) => mark.shape[0] - 1));
    player.now ??= panels[0]?.now ?? Infinity;
    player.row.hidden = !player.steps;
    scrub.value = shown();
    reading.value = `step ${shown()}`;
  };
  return player;
}

export function makeLegend(hidden, draw) {
  const row = element("div", { className: "legend" });
  let before = "";
  const show = (panels, theme) => {
    const marks = panels.flatMap((panel) => panel.marks).filter((mark) => mark.label);
    const firsts = marks.filter((mark, i) => marks.findIndex((m) => m.label === mark.label) === i);
    const looks = firsts.map((mark) => ({ ...mark, offset: 0, shape: 0, spacing: 0 }));
    const key = JSON.stringify([looks, theme]);
    if (key === before) return;
    before = key;
    const buttons = firsts.map((mark) => {
      const { label, text } = mark;
      const pen = element("canvas", { width: 78, height: 48 }).getContext("2d");
      pen.scale(3, 3);
      drawSign(pen, mark, theme);
      const sample = element("span", { className: "sign", ariaHidden: "true" });
      sample.style.backgroundImage = `url(${pen.canvas.toDataURL()})`;
      const button = element(
        "button",
        { ariaPressed: !hidden.has(label) },
        sample,
        text ? `${label} (${text})` : label,
      );
      button.onclick = () => {
        if (!hidden.delete(label)) hidden.add(label);
        button.ariaPressed = !hidden.has(label);
        draw();
      };
      return button;
    });
    row.replaceChildren(...buttons);
  };
  return { row, show };
}
