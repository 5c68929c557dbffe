// Draws the scenes that Python sends (see pack in lab.py), and reports what the reader moves.

const MARGIN = { left: 52, right: 12, top: 22, bottom: 38 };
const GLYPHS = { o: "●", s: "■", D: "◆", v: "▼", "^": "▲", "<": "◀", ">": "▶", P: "✚", X: "✖" };
const CORNERS = {
  s: [4, 0.5],
  D: [4, 0],
  v: [3, 0.75],
  "^": [3, 0.25],
  "<": [3, 0.5],
  ">": [3, 0],
};
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

// One axis: from data to pixels and back, and where its ticks go.
function axis([low, high], log, from, to) {
  const [a, b] = log ? [Math.log10(low), Math.log10(high)] : [low, high];
  const pixel = (v) =>
    clamp(from + (((log ? Math.log10(v) : v) - a) / (b - a)) * (to - from), -1e6, 1e6);
  const value = (p) => {
    const v = a + clamp((p - from) / (to - from), 0, 1) * (b - a);
    return log ? 10 ** v : v;
  };
  const rough = ((b - a) * 48) / Math.abs(to - from);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const even = decade * [1, 2, 5, 10].find((k) => k * decade >= rough);
  const gap = log && b - a > 1.2 ? Math.max(1, even) : even;
  const ticks = [];
  for (let k = Math.ceil(a / gap); k * gap <= b + 1e-9 * gap; k++) {
    const v = Number((log ? 10 ** (k * gap) : k * gap).toPrecision(log ? 2 : 6));
    const tiny = v !== 0 && (Math.abs(v) < 1e-3 || Math.abs(v) >= 1e5);
    ticks.push([pixel(v), (tiny ? v.toExponential() : String(v)).replace("-", "−")]);
  }
  return { pixel, value, ticks, from, to };
}

function drawMarker(pen, shape, x, y, radius) {
  const star = { "*": [5, 0.25, 0.42], P: [4, 0, 0.45], X: [4, 0.125, 0.45] }[shape];
  pen.beginPath();
  if (star || CORNERS[shape]) {
    const [corners, phase] = star ?? CORNERS[shape];
    const count = star ? 2 * corners : corners;
    for (let k = 0; k < count; k++) {
      const turn = 2 * Math.PI * (k / count + (shape === "s" ? 0.125 : phase));
      const reach = 1.3 * radius * (star && k % 2 ? star[2] : 1);
      pen.lineTo(x + reach * Math.cos(turn), y - reach * Math.sin(turn));
    }
  } else pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function drawImage(pen, mark, bytes, { x, y }) {
  const [height, width] = mark.shape;
  const pixels = new Uint8ClampedArray(bytes, mark.offset, 4 * width * height);
  const sheet = new OffscreenCanvas(width, height);
  sheet.getContext("2d").putImageData(new ImageData(pixels, width), 0, 0);
  pen.imageSmoothingEnabled = mark.text === "smooth";
  pen.translate(x.from, y.from);
  pen.scale((x.to - x.from) / width, (y.to - y.from) / height);
  pen.drawImage(sheet, 0, 0);
}

function drawMark(pen, mark, bytes, frame, now) {
  if (mark.kind === "image") return drawImage(pen, mark, bytes, frame);
  const { x, y, ink } = frame;
  const [count, columns] = mark.shape;
  const numbers = new Float32Array(bytes, mark.offset, count * columns);
  const last = mark.timed ? Math.min(now, count - 1) : count - 1;
  const spots = [];
  for (let i = mark.timed && mark.kind !== "line" ? last : 0; i <= last; i++) {
    spots.push([x.pixel(numbers[i * columns]), y.pixel(numbers[i * columns + 1]), i * columns]);
  }
  const trace = (points) => {
    pen.beginPath();
    let down = false;
    for (const [px, py] of points) {
      if (down) pen.lineTo(px, py);
      else pen.moveTo(px, py);
      down = !Number.isNaN(px + py);
    }
  };
  const stroke = (points) => {
    trace(points);
    pen.stroke();
  };
  const write = (align, px, py) => {
    Object.assign(pen, { textAlign: align, fillStyle: ink });
    pen.fillText(mark.text, px, py);
  };
  pen.strokeStyle = pen.fillStyle = mark.color === "ink" ? ink : mark.color;
  Object.assign(pen, { lineWidth: mark.width, globalAlpha: mark.alpha, lineJoin: "bevel" });
  pen.setLineDash(mark.dash ? [5, 4] : []);
  if (mark.kind === "fill") {
    trace(spots);
    return pen.fill();
  }
  if (mark.kind === "line") {
    if (last < count - 1 && !frame.equal) {
      // The rest of a curve stays faintly in view, so that one sees where the playhead is.
      pen.save();
      drawMark(pen, { ...mark, timed: false, alpha: 0.22 }, bytes, frame, now);
      pen.restore();
    }
    stroke(spots);
    if (mark.timed && frame.equal && count <= 81) {
      for (const [px, py] of spots) drawMarker(pen, mark.marker, px, py, 2);
    }
    if (mark.timed && spots.length) drawMarker(pen, mark.marker, ...spots.at(-1).slice(0, 2), 4);
    return;
  }
  for (const [px, py, at] of spots) {
    const moved = (dx, dy) => [x.pixel(numbers[at] + dx), y.pixel(numbers[at + 1] + dy)];
    const [a, b, c, d] = numbers.subarray(at + 2, at + columns);
    if (mark.kind === "points") drawMarker(pen, mark.marker, px, py, 0.6 * mark.width);
    if (mark.kind === "text") write("center", px, py - 12);
    if (mark.kind === "hline") {
      stroke([x.from, x.to].map((end) => [end, py]));
      write("right", x.to - 3, py - 8);
    }
    if (mark.kind === "vline") {
      stroke([y.from, y.to].map((end) => [px, end]));
      write("left", px + 4, y.to + 9);
    }
    if (mark.kind === "ellipse") {
      const turns = Array.from({ length: 65 }, (_, k) => (k * Math.PI) / 32);
      stroke(
        turns.map((t) =>
          moved(a * Math.cos(t) + c * Math.sin(t), b * Math.cos(t) + d * Math.sin(t)),
        ),
      );
    }
    if (mark.kind === "arrow") {
      const [tx, ty] = moved(a, b);
      const heading = Math.atan2(ty - py, tx - px);
      const size = Math.min(10, Math.hypot(tx - px, ty - py));
      const barb = (turn) => [
        tx - size * Math.cos(heading + turn),
        ty - size * Math.sin(heading + turn),
      ];
      stroke([
        [px, py],
        [(barb(0)[0] + tx) / 2, (barb(0)[1] + ty) / 2],
      ]);
      trace([[tx, ty], barb(0.4), barb(-0.4)]);
      pen.fill();
    }
  }
}

function drawAxes(pen, panel, { x, y, ink }) {
  Object.assign(pen, { fillStyle: ink, strokeStyle: "#8a939e33", textAlign: "center" });
  pen.beginPath();
  for (const [px, text] of x.ticks) {
    pen.fillText(text, px, y.from + 11);
    if (!panel.equal) pen.rect(px, y.to, 0, y.from - y.to);
  }
  pen.fillText(panel.xlabel, (x.from + x.to) / 2, y.from + 28);
  pen.textAlign = "right";
  for (const [py, text] of y.ticks) {
    pen.fillText(text, x.from - 4, py);
    if (!panel.equal) pen.rect(x.from, py, x.to - x.from, 0);
  }
  pen.rect(x.from, y.to, x.to - x.from, y.from - y.to);
  pen.stroke();
  pen.textAlign = "left";
  pen.fillText(panel.title, x.from, y.to - 11, x.to - x.from);
  pen.save();
  pen.translate(x.from - 44, (y.from + y.to) / 2);
  pen.rotate(-Math.PI / 2);
  pen.textAlign = "center";
  pen.fillText(panel.ylabel, 0, 0);
  pen.restore();
}

// A canvas for one panel. Its backdrop is painted once, on a sheet of its own.
class Plot {
  constructor(move) {
    this.canvas = element("canvas");
    const drag = (event) => {
      if (!this.panel.handle || !event.buttons) return;
      this.canvas.setPointerCapture(event.pointerId);
      move(this.panel.handle, [this.x.value(event.offsetX), this.y.value(event.offsetY)]);
    };
    this.canvas.onpointerdown = this.canvas.onpointermove = drag;
    this.canvas.onkeydown = (event) => {
      const way = ARROW_KEYS[event.key];
      if (!way || !this.panel.handle) return;
      event.preventDefault();
      const [px, py] = [this.x.pixel(this.grip[0]), this.y.pixel(this.grip[1])];
      move(this.panel.handle, [this.x.value(px + 6 * way[0]), this.y.value(py - 6 * way[1])]);
    };
  }

  prepare(sheet) {
    const pen = sheet.getContext("2d");
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    return Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  }

  paint(pen, marks, bytes, now) {
    pen.beginPath();
    pen.rect(this.x.from, this.y.to, this.x.to - this.x.from, this.y.from - this.y.to);
    pen.clip();
    for (const mark of marks) {
      pen.save();
      drawMark(pen, mark, bytes, this, now);
      pen.restore();
    }
  }

  draw(panel, { bytes, backdrop, index, ink, now, hidden, grip, width }) {
    const { canvas } = this;
    let across = width - MARGIN.left - MARGIN.right;
    const shape = (panel.y[1] - panel.y[0]) / (panel.x[1] - panel.x[0]);
    const up = Math.round(panel.equal ? Math.min(across * shape, 330) : 220);
    if (panel.equal) across = up / shape;
    const x = axis(panel.x, panel.log.includes("x"), MARGIN.left, MARGIN.left + across);
    const y = axis(panel.y, panel.log.includes("y"), MARGIN.top + up, MARGIN.top);
    Object.assign(this, { panel, x, y, ink, grip, equal: panel.equal });
    const height = up + MARGIN.top + MARGIN.bottom;
    const size = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) {
      [canvas.width, canvas.height] = size;
      canvas.style.height = `${height}px`;
    }
    if (panel.handle) canvas.tabIndex = 0;
    const pen = this.prepare(canvas);
    const marks = backdrop.panels[index]?.marks ?? [];
    if (marks.length) {
      if (this.painted !== backdrop || this.key !== `${size} ${ink}`) {
        Object.assign(this, {
          painted: backdrop,
          key: `${size} ${ink}`,
          sheet: new OffscreenCanvas(...size),
        });
        this.paint(this.prepare(this.sheet), marks, ownBytes(backdrop), 0);
      }
      pen.drawImage(this.sheet, 0, 0, size[0] / devicePixelRatio, size[1] / devicePixelRatio);
    }
    drawAxes(pen, panel, this);
    this.paint(
      pen,
      panel.marks.filter((mark) => !hidden.has(mark.label)),
      bytes,
      now,
    );
    if (grip) {
      pen.beginPath();
      pen.arc(x.pixel(grip[0]), y.pixel(grip[1]), 8, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: "white", lineWidth: 4.5 }).stroke();
      Object.assign(pen, { strokeStyle: "#22272e", lineWidth: 2 }).stroke();
    }
  }
}

// A copy that starts at offset 0, as typed arrays need.
function ownBytes({ buffer }) {
  return buffer.buffer.slice(buffer.byteOffset, buffer.byteOffset + buffer.byteLength);
}

function makeField({ name, label, kind, options }, move) {
  const slider = kind === "slider";
  const input = slider
    ? element("input", { type: "range", max: options.length - 1 })
    : element("select", {}, ...options.map((text, value) => element("option", { value }, text)));
  const reading = element("output", { hidden: !slider, ariaHidden: "true" });
  const show = (position) => {
    input.value = position;
    reading.value = input.ariaValueText = options[position];
  };
  input.ariaLabel = label;
  input.oninput = () => {
    show(input.value);
    move(name, Number(input.value));
  };
  return { name, show, row: element("label", {}, element("span", {}, label), input, reading) };
}

// Play, pause, step and scrub. `now` is Infinity while it rests at the end.
function makePlayer(draw) {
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
    { onclick: () => (player.request ? player.pause() : start()) },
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
    player.steps = scrub.max = Math.max(0, ...panels.map((panel) => panel.steps));
    player.now ??= panels[0]?.now ?? Infinity;
    player.row.hidden = !player.steps;
    scrub.value = shown();
    reading.value = `step ${shown()}`;
  };
  return player;
}

function makeLegend(hidden, draw) {
  const row = element("div", { className: "legend" });
  let before = "";
  const show = (panels) => {
    const marks = panels.flatMap((panel) => panel.marks).filter((mark) => mark.label);
    const firsts = marks.filter((mark, i) => marks.findIndex((m) => m.label === mark.label) === i);
    const key = JSON.stringify(firsts.map(({ label, text, color }) => [label, text, color]));
    if (key === before) return;
    before = key;
    const buttons = firsts.map(({ label, text, color, marker, kind }) => {
      const glyph = { arrow: "→", ellipse: "◯", fill: "■" }[kind] ?? GLYPHS[marker] ?? "╌";
      const sample = element(
        "span",
        { ariaHidden: "true", style: color === "ink" ? "" : `color: ${color}` },
        `${glyph}\uFE0E `,
      );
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

function render({ model, el }) {
  const { controls, alt } = model.get("form");
  const [plots, hidden] = [[], new Set()];
  // One request is in flight at a time, and moves made meanwhile are merged, so no backlog builds.
  let [sent, waiting] = [null, {}];
  const flush = () => {
    if (sent || !Object.keys(waiting).length) return;
    [sent, waiting] = [waiting, {}];
    model.send(sent);
  };
  const move = (name, position) => {
    waiting[name] = position;
    flush();
  };
  const positions = () => ({ ...model.get("scene").positions, ...sent, ...waiting });

  const draw = () => {
    const scene = model.get("scene");
    player.show(scene.panels);
    while (plots.length < scene.panels.length) {
      plots.push(new Plot(move));
      board.append(plots.at(-1).canvas);
    }
    while (plots.length > scene.panels.length) plots.pop().canvas.remove();
    const shared = {
      bytes: ownBytes(scene),
      backdrop: model.get("backdrop"),
      hidden,
      now: player.now,
    };
    const ink = getComputedStyle(root).color;
    const widths = plots.map((plot) => plot.canvas.clientWidth);
    scene.panels.forEach((panel, index) => {
      const { canvas } = plots[index];
      canvas.role = panel.handle ? "application" : "img";
      canvas.ariaLabel =
        alt + (panel.handle ? " Drag the ring, or move it with the arrow keys." : "");
      const own = { index, ink, grip: positions()[panel.handle], width: widths[index] };
      if (own.width > 100) plots[index].draw(panel, { ...shared, ...own });
    });
  };
  const update = () => {
    const scene = model.get("scene");
    sent = null;
    flush();
    for (const field of fields) field.show(positions()[field.name]);
    legend.show(scene.panels);
    message.textContent = scene.message;
    draw();
    root.dataset.move = scene.move;
  };

  const listed = controls.filter((control) => control.kind !== "point");
  const fields = listed.map((control) => makeField(control, move));
  const group = (folded) =>
    element(
      "div",
      { className: "controls" },
      ...fields.filter((_, i) => listed[i].folded === folded).map((f) => f.row),
    );
  const more = element(
    "details",
    { hidden: !listed.some((c) => c.folded) },
    element("summary", {}, "More settings"),
    group(true),
  );
  const [player, legend] = [makePlayer(draw), makeLegend(hidden, draw)];
  const board = element("div", { className: "panels" });
  const message = element("div", { className: "message", role: "status" });
  const root = element(
    "div",
    { className: "course-lab" },
    group(false),
    board,
    legend.row,
    player.row,
    message,
    more,
  );
  root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take the arrow keys
  root.onkeydown = (event) => ARROW_KEYS[event.key] && event.stopPropagation();
  el.append(root);

  model.on("change:scene", update);
  const resized = new ResizeObserver(() => requestAnimationFrame(draw));
  resized.observe(root);
  // No event reports a change of theme, or a move to a denser screen.
  let look = "";
  const watching = setInterval(() => {
    const now = `${getComputedStyle(root).color} ${devicePixelRatio}`;
    if (now !== look) draw();
    look = now;
  }, 300);
  update();
  return () => {
    clearInterval(watching);
    resized.disconnect();
    player.pause();
    model.off("change:scene", update);
  };
}

export default { render };
