// Draws the flame graphs. Only boxes that are wide enough to see become elements, so a drawing
// takes as long as the window is large, and not the report.
"use strict";

const NARROWEST_BOX = 5; // in pixels
const NARROWEST_LABEL = 24;
const MOST_PATHS = 3;
const WIDTHS = {
  count: "A box is as wide as the system calls made under it",
  time: "A box is as wide as the time in system calls under it, without idle waits",
  change: "A box is as wide as the time that the stacks under it gained (+) or lost (−)",
};
const HOW_TO =
  "; your own frames are bold. Choose one to zoom in, and one above it to zoom out. The arrow " +
  "keys, Enter and Escape work too.";

/**
 * @typedef {{label: string, kind: string, found?: boolean}} Frame
 * @typedef {{count: number, calls: number, ns: number, frames: Frame[], paths: string[],
 *   found: boolean, byPath: boolean}} Site its `count` is its width, in what the graph shows
 * @typedef {{frame: Frame, depth: number, count: number, sites: Site[], parent: Box | null,
 *   children: Box[] | null}} Box
 */

/**
 * @param {number} count
 * @returns {string}
 */
function countWords(count) {
  const digits = count < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return count.toLocaleString("en", digits);
}

/**
 * @param {number} ns
 * @returns {string}
 */
function timeWords(ns) {
  const unit = [999.5, 999.5e3, 999.5e6].filter((least) => ns >= least).length;
  return `${countWords(ns / 1000 ** unit)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/**
 * @param {Site[]} sites
 * @returns {number} the time that they gained, less what they lost
 */
function gainOf(sites) {
  return sites.reduce((sum, site) => sum + site.ns, 0);
}

/**
 * @param {{count: number}[]} parts
 * @returns {number}
 */
function sumOf(parts) {
  return parts.reduce((sum, part) => sum + part.count, 0);
}

/**
 * The widest first. They are made when first asked for.
 * @param {Box} box
 * @returns {Box[]}
 */
function childrenOf(box) {
  if (box.children) return box.children;
  /** @type {Map<Frame, Box>} */
  const children = new Map();
  for (const site of box.sites) {
    const frame = site.frames[box.depth];
    if (!frame) continue;
    const depth = box.depth + 1;
    /** @type {Box} */
    const empty = { frame, depth, count: 0, sites: [], parent: box, children: null };
    const child = children.get(frame) ?? empty;
    child.count += site.count;
    child.sites.push(site);
    children.set(frame, child);
  }
  box.children = Array.from(children.values()).sort((a, b) => b.count - a.count);
  return box.children;
}

/**
 * The children that are wide enough, and one box for the others, which a zoom opens.
 * @param {Box} box
 * @param {number} least the count of the narrowest box
 * @param {boolean} isZoomed then some child is shown, however narrow, so that all can be reached
 * @returns {Box[]}
 */
function shownChildren(box, least, isZoomed) {
  const children = childrenOf(box);
  let wide = children.filter((child) => child.count >= least).length;
  if (wide === 0 && isZoomed && children.length > 1) {
    const half = Math.ceil(children.length / 2);
    return [restOf(box, children.slice(0, half)), restOf(box, children.slice(half))];
  }
  if (wide >= children.length - 1) wide = children.length;
  const rest = children.slice(wide);
  return rest.length ? [...children.slice(0, wide), restOf(box, rest)] : children;
}

/**
 * @param {Box} parent
 * @param {Box[]} children
 * @returns {Box}
 */
function restOf(parent, children) {
  const frame = { label: `${countWords(children.length)} narrower`, kind: "rest" };
  const sites = children.flatMap((child) => child.sites);
  return { frame, depth: parent.depth, count: sumOf(children), sites, parent, children };
}

/**
 * @param {HTMLElement} parent
 * @param {string} tag
 * @param {object} properties
 * @returns {HTMLElement}
 */
function addElement(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

class FlameGraph {
  /** @param {HTMLElement} section */
  constructor(section) {
    /**
     * @type {{name: string, shows?: "time" | "change", boxes: [string, number][],
     *   sites: [number | null, number[], string[], number?][]}}
     */
    const data = JSON.parse(section.dataset.flame ?? "");
    const kinds = ["other", "own", "kernel"];
    this.name = data.name;
    /** @type {keyof WIDTHS} */
    this.shows = data.shows ?? "count";
    /** @type {Frame[]} */
    this.frames = data.boxes.map(([label, kind]) => ({ label, kind: kinds[kind] }));
    /** @type {Site[]} */
    this.sites = data.sites.map(([calls, boxes, paths, ns]) => {
      const frames = boxes.map((index) => this.frames[index]);
      const figures = { count: 0, calls: calls ?? 0, ns: ns ?? 0 };
      return { ...figures, frames, paths, found: false, byPath: false };
    });
    /** @type {Map<Element, {box: Box, row: number, left: number, right: number}>} */
    this.drawn = new Map();

    const bar = addElement(section, "div", { className: "filter" });
    const search = { type: "search", placeholder: "Search frames and paths" };
    this.search = /** @type {HTMLInputElement} */ (addElement(bar, "input", search));
    this.search.setAttribute("aria-label", search.placeholder);
    if (this.sites.some((site) => site.calls) && this.sites.some((site) => site.ns))
      this.addChoiceOfUnit(bar);
    const hasOwn = this.frames.some((frame) => frame.kind === "own");
    this.ownOnly = this.addSwitch(bar, "Your frames only", hasOwn);
    this.inverted = this.addSwitch(bar, "System call first", true);
    this.matches = addElement(bar, "output", {});
    this.about = addElement(section, "p", { className: "about" });
    this.window = addElement(section, "div", { className: "window" });
    this.boxes = addElement(this.window, "div", { className: "boxes" });
    const isFirst = !document.querySelector(".how-to");
    this.howTo = isFirst ? addElement(section, "p", { className: "faint how-to" }) : null;
    this.root = this.plant();
    /** @type {Box[]} from the root to the box that fills the width */
    this.trail = [this.root];
    this.listen();
  }

  /**
   * @param {HTMLElement} bar
   * @param {string} text
   * @param {boolean} isUseful
   * @returns {HTMLInputElement}
   */
  addSwitch(bar, text, isUseful) {
    const label = addElement(bar, "label", { hidden: !isUseful });
    const input = addElement(label, "input", { type: "checkbox" });
    label.append(text);
    input.addEventListener("change", () => this.replant());
    return /** @type {HTMLInputElement} */ (input);
  }

  /**
   * @param {HTMLElement} bar
   * @returns {void}
   */
  addChoiceOfUnit(bar) {
    const select = /** @type {HTMLSelectElement} */ (addElement(bar, "select", {}));
    select.setAttribute("aria-label", "Width of a box");
    for (const value of ["time", "count"])
      addElement(select, "option", { value, textContent: `By ${value}` });
    select.value = this.shows;
    select.addEventListener("change", () => {
      this.shows = select.value === "time" ? "time" : "count";
      this.replant();
    });
  }

  /** @returns {void} */
  listen() {
    let width = 0;
    new ResizeObserver(() => {
      if (width === this.boxes.clientWidth) return;
      width = this.boxes.clientWidth;
      requestAnimationFrame(() => this.draw());
    }).observe(this.boxes);
    this.search.addEventListener("input", () => {
      this.find();
      this.draw();
    });
    for (const type of ["mouseover", "focusin"])
      this.boxes.addEventListener(type, (event) => this.describe(this.placeOf(event)?.box));
    this.boxes.addEventListener("click", (event) => this.zoom(this.placeOf(event)?.box));
    this.boxes.addEventListener("keydown", (event) => this.press(event));
    this.draw();
    width = this.boxes.clientWidth;
  }

  /** @param {Event} event */
  placeOf(event) {
    return this.drawn.get(/** @type {Element} */ (event.target));
  }

  /** @returns {Box} the root of the stacks as the switches want them */
  plant() {
    const sites = this.sites.flatMap((site) => {
      const count = this.shows === "count" ? site.calls : Math.abs(site.ns);
      const frames = site.frames.filter((frame) => !this.ownOnly.checked || frame.kind !== "other");
      if (this.inverted.checked) frames.reverse();
      return count > 0 ? [{ ...site, count, frames }] : [];
    });
    const frame = { label: this.name, kind: "other" };
    return { frame, depth: 0, count: sumOf(sites), sites, parent: null, children: null };
  }

  /** @returns {void} */
  replant() {
    this.root = this.plant();
    this.trail = [this.root];
    this.find();
    this.draw();
  }

  /**
   * Marks the sites that have every word typed, in any letter case, in a frame or a path.
   * @returns {void}
   */
  find() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    /** @type {(text: string) => string[]} */
    const wordsIn = (text) => words.filter((word) => text.toLowerCase().includes(word));
    const inFrame = new Map(this.frames.map((frame) => [frame, wordsIn(frame.label)]));
    for (const [frame, has] of inFrame) frame.found = has.length > 0;
    for (const site of this.root.sites) {
      const seen = new Set(wordsIn(site.paths.join("\n")));
      site.byPath = seen.size > 0;
      for (const frame of site.frames) for (const word of inFrame.get(frame) ?? []) seen.add(word);
      site.found = words.length > 0 && words.every((word) => seen.has(word));
    }
    const found = this.root.sites.filter((site) => site.found);
    this.matches.textContent = words.length ? this.share(found) : "";
  }

  /**
   * @param {Site[]} sites
   * @returns {string}
   */
  amount(sites) {
    if (this.shows !== "change")
      return (this.shows === "time" ? timeWords : countWords)(sumOf(sites));
    const gain = gainOf(sites);
    return `${gain < 0 ? "−" : "+"}${timeWords(Math.abs(gain))}`;
  }

  /**
   * @param {Site[]} sites
   * @returns {string}
   */
  share(sites) {
    if (this.shows === "change") {
      const gained = timeWords(sumOf(sites.filter((site) => site.ns > 0)));
      const lost = timeWords(sumOf(sites.filter((site) => site.ns < 0)));
      return `${this.amount(sites)}: ${gained} gained, ${lost} lost`;
    }
    const percent = countWords((100 * sumOf(sites)) / this.root.count);
    const what = this.shows === "time" ? "in system calls" : "system calls";
    return `${this.amount(sites)} of ${this.amount(this.root.sites)} ${what} (${percent}%)`;
  }

  /**
   * @param {Box | undefined} box
   * @returns {void}
   */
  describe(box) {
    if (!box) return;
    const sites = box.frame.kind === "kernel" ? box.sites : [];
    const paths = Array.from(new Set(sites.flatMap((site) => site.paths)));
    const more = paths.length > MOST_PATHS ? " and more" : "";
    const some = paths.length ? `: ${paths.slice(0, MOST_PATHS).join(", ")}${more}` : "";
    this.about.textContent = `${this.share(box.sites)}${some}\n${box.frame.label}`;
  }

  /**
   * @param {Box} box
   * @returns {string}
   */
  searchClass(box) {
    if (!this.matches.textContent) return "";
    const found = box.sites.filter((site) => site.found);
    if (found.length === 0) return "missed";
    const { kind } = box.frame;
    const byPath = kind === "kernel" && found.some((site) => site.byPath);
    return box.frame.found || byPath || kind === "rest" ? "found" : "";
  }

  /**
   * @param {Box} box
   * @param {number} row
   * @param {number} left as a share of the width, like `right`
   * @param {number} right
   * @param {number} pixels of the whole width
   * @returns {HTMLElement}
   */
  button(box, row, left, right, pixels) {
    const button = document.createElement("button");
    const passed = row < this.trail.length - 1 ? "passed" : "";
    button.className = `${box.frame.kind} ${passed} ${this.searchClass(box)}`;
    const isChange = this.shows === "change";
    if (isChange) button.classList.add(gainOf(box.sites) < 0 ? "lost" : "gained");
    button.style.cssText = `top: calc(${row} * var(--box)); left: ${100 * left}%;
      width: ${100 * (right - left)}%`;
    button.tabIndex = -1;
    const amount = this.amount(box.sites);
    button.setAttribute("aria-label", `${box.frame.label}: ${amount}`);
    if ((right - left) * pixels >= NARROWEST_LABEL)
      button.textContent = isChange ? `${amount} ${box.frame.label}` : box.frame.label;
    this.drawn.set(button, { box, row, left, right });
    return button;
  }

  /** @returns {void} */
  draw() {
    const hadFocus = this.boxes.contains(document.activeElement);
    const pixels = Math.max(this.boxes.clientWidth, 100);
    const zoomed = this.trail[this.trail.length - 1];
    const least = (zoomed.count * NARROWEST_BOX) / pixels;
    this.drawn.clear();
    const buttons = this.trail.map((box, row) => this.button(box, row, 0, 1, pixels));
    let rows = this.trail.length;
    for (let level = [{ box: zoomed, left: 0 }]; level.length; rows++) {
      const next = [];
      for (const { box, left: start } of level) {
        let left = start;
        for (const child of shownChildren(box, least, box === zoomed)) {
          const right = left + child.count / zoomed.count;
          buttons.push(this.button(child, rows, left, right, pixels));
          if (child.frame.kind !== "rest" && child.count >= least) next.push({ box: child, left });
          left = right;
        }
      }
      level = next;
    }
    const all = document.createDocumentFragment();
    for (const button of buttons) all.append(button);
    this.boxes.replaceChildren(all);
    this.boxes.style.height = `calc(${rows} * var(--box))`;
    buttons[this.trail.length - 1].tabIndex = 0;
    if (hadFocus) buttons[this.trail.length - 1].focus();
    if (this.howTo) this.howTo.textContent = WIDTHS[this.shows] + HOW_TO;
    this.describe(zoomed);
  }

  /**
   * @param {Box | undefined} box
   * @returns {void}
   */
  zoom(box) {
    if (!box) return;
    this.trail = [];
    for (let at = /** @type {Box | null} */ (box); at; at = at.parent) this.trail.unshift(at);
    this.draw();
    this.boxes.children[this.trail.length - 1].scrollIntoView({ block: "nearest" });
  }

  /**
   * The arrows move among the boxes, and Escape shows all again. Enter zooms, as on any button.
   * @param {KeyboardEvent} event
   * @returns {void}
   */
  press(event) {
    const here = this.placeOf(event);
    if (!here || event.altKey || event.ctrlKey || event.metaKey) return;
    const middle = (here.left + here.right) / 2;
    const all = Array.from(this.drawn);
    /** @type {(step: number) => typeof all} */
    const row = (step) => all.filter(([, place]) => place.row === here.row + step);
    /** @type {Record<string, () => (typeof all)[0] | undefined>} */
    const moves = {
      ArrowUp: () => row(-1).find(([, place]) => place.right > middle),
      ArrowDown: () => row(1).find(([, { left }]) => left >= here.left && left < middle),
      ArrowLeft: () => row(0).filter(([, { left }]) => left < here.left).pop(),
      ArrowRight: () => row(0).find(([, { left }]) => left > here.left),
    };
    if (event.key === "Escape") this.zoom(this.root);
    if (!(event.key in moves)) return;
    event.preventDefault();
    const next = /** @type {HTMLElement | undefined} */ (moves[event.key]()?.[0]);
    if (!next) return;
    /** @type {HTMLElement} */ (event.target).tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  }
}

// A page may have hundreds of graphs, so each waits until it is near the window.
const flamesInSight = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) startFlame(target);
  },
  { rootMargin: "100%" },
);

/**
 * @param {Element} section
 * @returns {void}
 */
function startFlame(section) {
  flamesInSight.unobserve(section);
  new FlameGraph(/** @type {HTMLElement} */ (section));
}

document.querySelectorAll(".flame").forEach((section, index) => {
  if (index === 0) startFlame(section);
  else flamesInSight.observe(section);
});
