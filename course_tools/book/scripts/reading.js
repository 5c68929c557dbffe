// The comforts of any page: its theme, the contents on a phone, formulas and enlarged figures.

import { all, button, loadScript, make, one } from "./page.js";
import { preference, prefer, storageIsReady } from "./storage.js";

export function applyTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.documentElement.dataset.theme = preference("theme") ?? system;
}

export function setUpReading() {
  matchMedia("(prefers-color-scheme: dark)").onchange = applyTheme;
  one("button.theme").onclick = () => {
    prefer("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
    applyTheme();
  };
  if (one("#book-contents")) setUpContents();
  document.addEventListener("click", ({ target }) => {
    if (target.closest("button.enlarge")) enlarge(one("img", target.closest("button")));
  });
  typeset(all(".math"));
}

function setUpContents() {
  const [menu, contents] = [one("button.menu"), one("#book-contents")];
  const open = (is) => {
    menu.ariaExpanded = is;
    contents.classList.toggle("open", is);
  };
  menu.onclick = () => {
    open(menu.ariaExpanded !== "true");
    one("[aria-current]", contents)?.focus();
  };
  contents.onclick = one("main").onclick = () => open(false);
  contents.onkeydown = ({ key }) => {
    if (key !== "Escape") return;
    open(false);
    menu.focus();
  };
  contents.scrollTop = (one("[aria-current]", contents)?.offsetTop ?? 0) - 200;
}

function enlarge(image) {
  const large = make("img", { src: image.src, alt: image.alt });
  large.style.minWidth = `${image.getAttribute("width")}px`;
  const close = () => dialog.close();
  const dialog = make(
    "dialog",
    { className: "enlarged", onclick: close, onclose: () => dialog.remove() },
    button("Close", close),
    make("div", { tabIndex: 0 }, large),
  );
  document.body.append(dialog);
  dialog.showModal();
}

let typesetting = null;

// Those on the screen first, and the rest a few at a time, so that the page never stands still.
export function typeset(formulas) {
  if (!formulas.length) return;
  window.MathJax ??= {
    startup: { typeset: false },
    options: { enableMenu: false },
    chtml: { matchFontHeight: false, scale: 1.04 }, // the height cannot be measured inside a fold
  };
  typesetting ??= storageIsReady() // since MathJax opens the storage too
    .then(() => loadScript("_static/mathjax/tex-chtml.js"))
    .then(() => MathJax.startup.promise);
  typesetting = typesetting.then(async () => {
    const isInView = (formula) => {
      const { top, bottom, width } = formula.getBoundingClientRect();
      return width && bottom > 0 && top < innerHeight;
    };
    const first = formulas.filter(isInView);
    const rest = formulas.filter((formula) => !first.includes(formula));
    for (let some = first; some.length || rest.length; some = rest.splice(0, 30)) {
      await MathJax.typesetPromise(some);
      for (const formula of some) formula.classList.add("set");
      await new Promise((resolve) => setTimeout(resolve));
    }
  });
}
