// The axes of a panel: from data to pixels, and their ticks and labels.

const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

// 0.25, 10⁻⁵ or 2×10⁶, as the figures write them.
function numeral(v) {
  if (v === 0 || (Math.abs(v) >= 1e-3 && Math.abs(v) < 1e5)) return String(v).replace("-", "−");
  const [digits, power] = v.toExponential().split("e");
  const raised = [...String(Number(power))].map((c) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[c] ?? "⁻").join("");
  return `${digits}×10${raised}`.replace(/^(-?)1×/, "$1").replace("-", "−");
}

// One axis: from data to pixels and back, and where its ticks go.
export function axis([low, high], log, from, to, spacing) {
  const [a, b] = log ? [Math.log10(low), Math.log10(high)] : [low, high];
  const pixel = (v) =>
    clamp(from + (((log ? Math.log10(v) : v) - a) / (b - a)) * (to - from), -1e6, 1e6);
  const value = (p) => {
    const v = a + clamp((p - from) / (to - from), 0, 1) * (b - a);
    return log ? 10 ** v : v;
  };
  const rough = ((b - a) * spacing) / Math.abs(to - from);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const even = decade * [1, 2, 5, 10].find((k) => k * decade >= rough);
  const gap = log && b - a > 1.2 ? Math.max(1, even) : even;
  const ticks = [];
  for (let k = Math.ceil(a / gap); k * gap <= b + 1e-9 * gap && ticks.length < 50; k++) {
    const v = Number((log ? 10 ** (k * gap) : k * gap).toPrecision(log ? 2 : 6));
    ticks.push([pixel(v), numeral(v)]);
  }
  return { pixel, value, ticks, from, to };
}

export function drawAxes(pen, panel, { x, y, theme: { ink } }) {
  Object.assign(pen, { fillStyle: ink, textAlign: "left" });
  pen.fillText(panel.title, x.from, y.to - 11, x.to - x.from);
  if (!panel.axes) return;
  Object.assign(pen, { fillStyle: ink, strokeStyle: "#8a939e33", textAlign: "center" });
  pen.beginPath();
  for (const [px, text] of panel.xticks?.map(([v, text]) => [x.pixel(v), text]) ?? x.ticks) {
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
  pen.save();
  Object.assign(pen, { textAlign: "center", globalAlpha: 0.65 });
  pen.fillText(panel.caption, (x.from + x.to) / 2, y.from + 43, x.to - x.from + 24);
  pen.globalAlpha = 1;
  pen.translate(x.from - 44, (y.from + y.to) / 2);
  pen.rotate(-Math.PI / 2);
  pen.fillText(panel.ylabel, 0, 0);
  pen.restore();
}

// The colour scale of a heat map, in the margin above it.
export function drawColorBar(pen, { label, colors, ...scale }, { x, y, theme: { ink } }) {
  const [low, high] = [scale.low, scale.high].map((end) => numeral(Number(end.toPrecision(2))));
  const right = x.to - pen.measureText(high).width - 4;
  const left = right - 70;
  const shades = pen.createLinearGradient(left, 0, right, 0);
  colors.forEach((color, k) => shades.addColorStop(k / (colors.length - 1), color));
  pen.fillStyle = shades;
  pen.fillRect(left, y.to - 16, right - left, 9);
  Object.assign(pen, { fillStyle: ink, textAlign: "right" });
  pen.fillText(`${label}  ${low}`, left - 4, y.to - 11);
  pen.fillText(high, x.to, y.to - 11);
}
