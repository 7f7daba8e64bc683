// Every string reaches the page through these, as a text node or an attribute, and never as markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @type {(width: number, height: number, label: string, ...children: (Child | Child[])[]) => SVGSVGElement} */
export const drawing = (width, height, label, ...children) =>
  svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": label },
    ...children,
  );

/** @type {(x: number, y: number, text: string, anchor?: string, style?: string) => SVGTextElement} */
export const caption = (x, y, text, anchor = "middle", style = undefined) =>
  svg("text", { x, y, "text-anchor": anchor, class: style }, text);

const ruler = document.createElement("canvas").getContext("2d");

/**
 * The width of text in a drawing.
 * @param {string} text
 */
export function textWidth(text) {
  if (!ruler) return 7 * text.length;
  ruler.font = "11px Inter, system-ui, sans-serif";
  return ruler.measureText(text).width;
}

/**
 * As much of a text as fits.
 * @param {string} text
 * @param {number} width
 */
export function shorten(text, width) {
  if (textWidth(text) <= width) return text;
  const letters = [...text].slice(0, Math.ceil(width / 3));
  while (letters.length > 0 && textWidth(letters.join("") + "…") > width) letters.pop();
  return letters.length > 1 ? letters.join("") + "…" : "";
}

/**
 * Draws for the width that there is, and again when that changes, so that text keeps its size.
 * @param {(width: number) => Element} draw
 */
export function fitted(draw) {
  const frame = html("div", { class: "frame" });
  let drawnFor = 0;
  /** @param {number} width */
  const redraw = (width) => {
    if (width === drawnFor || width === 0 || !frame.isConnected) return;
    drawnFor = width;
    frame.replaceChildren(draw(width));
  };
  new ResizeObserver(() => requestAnimationFrame(() => redraw(frame.clientWidth))).observe(frame);
  // Paper is laid out only after this, so its width is that of A4 less the margins.
  addEventListener("beforeprint", () => redraw(frame.closest(".pair") ? 330 : 690));
  addEventListener("afterprint", () => redraw(frame.clientWidth));
  return frame;
}

/**
 * One of several views, under a menu if there is a choice.
 * @param {string} label
 * @param {string[]} options
 * @param {(index: number) => Child | Child[]} view
 */
export function chooser(label, options, view, first = 0) {
  const shown = html("div", {}, view(first));
  if (options.length < 2) return shown;
  const menu = html(
    "select",
    {},
    options.map((option) => html("option", {}, option)),
  );
  menu.selectedIndex = first;
  menu.addEventListener("change", () => shown.replaceChildren(html("div", {}, view(menu.selectedIndex))));
  return html("div", {}, html("label", { class: "chooser" }, label, menu), shown);
}

/**
 * What is drawn only once the reader asks for it.
 * @param {string} summary
 * @param {() => Child | Child[]} view
 */
export function folded(summary, view) {
  const details = html("details", { class: "folded" }, html("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(html("div", {}, view())), { once: true });
  return details;
}

/** @type {(title: string, note: string, ...children: (Child | Child[])[]) => HTMLElement} */
export const card = (title, note, ...children) =>
  html(
    "section",
    { class: "card" },
    html("h2", {}, title),
    note && html("p", { class: "note" }, note),
    ...children,
  );

/** @param {[Element | null, string][]} entries A swatch and its meaning. */
export const legend = (entries) =>
  html(
    "ul",
    { class: "legend" },
    entries.map(([key, text]) => html("li", {}, key, text)),
  );

/** @param {string} style */
export const swatch = (style) => html("span", { class: `swatch ${style}` });

/**
 * With what stands in backquotes as code.
 * @param {string} text
 */
export const withCode = (text) =>
  text.split("`").map((piece, i) => (i % 2 === 1 ? html("code", {}, piece) : piece));
