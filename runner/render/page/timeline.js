// Gives each timeline a scale, a zoom and a search. Its bars are there without this.
"use strict";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function timelinePart(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * Marks round times in the part that is in sight.
 * @param {HTMLElement} scale
 * @param {HTMLElement} view
 * @param {number} wholeNs
 * @returns {void}
 */
function drawScale(scale, view, wholeNs) {
  const pixelNs = wholeNs / Math.max(view.scrollWidth, 1);
  const least = Math.max(80 * pixelNs, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((times) => power * times >= least) ?? 10);
  const thousands = Math.min(Math.floor(Math.log10(wholeNs) / 3), 3);
  const unit = ["ns", "\u00b5s", "ms", "s"][thousands];
  const marks = [];
  const first = Math.ceil((view.scrollLeft * pixelNs) / step);
  for (let i = first; i * step < (view.scrollLeft + view.clientWidth) * pixelNs; i++) {
    const time = Number(((i * step) / 1000 ** thousands).toPrecision(12));
    const mark = timelinePart("span", { textContent: `${time} ${unit}` });
    mark.style.left = `${(i * step) / pixelNs - view.scrollLeft}px`;
    marks.push(mark);
  }
  scale.replaceChildren(...marks);
}

/**
 * @param {HTMLElement} section
 * @param {HTMLElement} view
 * @param {HTMLElement} bars
 * @returns {void}
 */
function addTimelineControls(section, view, bars) {
  const all = /** @type {HTMLElement[]} */ (Array.from(bars.children));
  const search = timelinePart("input", { type: "search", placeholder: "Search" });
  const zoom = timelinePart("input", { type: "range", max: "12", step: "0.25", value: "0" });
  const label = timelinePart("label", { textContent: "Zoom " });
  const count = timelinePart("output", {});
  const controls = timelinePart("div", { className: "filter" });
  const scale = timelinePart("div", { className: "scale" });
  const about = timelinePart("p", {
    className: "about",
    textContent: "Point at a bar for its words. Click it to zoom in, and press Escape to zoom out.",
  });
  const redraw = () => drawScale(scale, view, Number(section.dataset.ns));
  /** @type {(level: number, middle: number) => void} */
  const zoomTo = (level, middle) => {
    zoom.value = String(level);
    bars.style.width = `${100 * 2 ** Number(zoom.value)}%`;
    view.scrollLeft = middle * view.scrollWidth - view.clientWidth / 2;
    redraw();
  };
  search.setAttribute("aria-label", "Search the processes");
  search.addEventListener("input", () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const missed = all.filter((bar) => {
      const text = bar.title.toLowerCase();
      return bar.classList.toggle("missed", !words.every((word) => text.includes(word)));
    });
    count.textContent = words.length > 0 ? `${all.length - missed.length} of ${all.length}` : "";
  });
  zoom.addEventListener("input", () =>
    zoomTo(Number(zoom.value), (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth),
  );
  bars.addEventListener("pointerover", ({ target }) => {
    if (target instanceof HTMLElement && target.title) about.textContent = target.title;
  });
  bars.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement) || !target.title) return;
    const share = parseFloat(target.style.width) / 100;
    const level = Math.min(Math.log2(0.8 / share), Number(zoom.max));
    zoomTo(level, parseFloat(target.style.left) / 100 + share / 2);
  });
  view.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") zoomTo(0, 0);
  });
  view.addEventListener("scroll", redraw);
  window.addEventListener("resize", redraw);
  label.append(zoom);
  controls.append(search, label, count);
  view.before(controls, scale);
  view.after(about);
  redraw();
}

for (const section of Array.from(document.querySelectorAll(".timeline"))) {
  const view = section.querySelector(".window");
  const bars = section.querySelector(".bars");
  if (section instanceof HTMLElement && view instanceof HTMLElement && bars instanceof HTMLElement)
    addTimelineControls(section, view, bars);
}
