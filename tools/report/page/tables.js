// Tables of figures, and lists of bars.
import { html } from "./dom.js";
import { extent } from "./numbers.js";
import { navigable, withTip } from "./tips.js";

/**
 * Leaves out a column with no cell.
 * @type {<Row>(rows: Row[], columns: TableColumn<Row, string | Element>[]) => HTMLElement}
 */
export const figureTable = (rows, columns) => {
  const filled = columns.filter(([, cell]) => rows.some((row) => cell(row)));
  const head = html(
    "tr",
    {},
    filled.map(([heading, , look]) => html("th", { class: look, scope: "col" }, heading)),
  );
  const body = rows.map((row) =>
    html(
      "tr",
      {},
      filled.map(([, cell, look]) => html("td", { class: look }, cell(row) || "–")),
    ),
  );
  const table = html("table", { class: "figures" }, html("thead", {}, head), html("tbody", {}, body));
  return html("div", { class: "frame", tabindex: 0 }, table);
};

/**
 * A row of such a table, for a tip.
 * @type {<Row>(row: Row, columns: TableColumn<Row>[]) => Tip["rows"]}
 */
export const tipRows = (row, columns) =>
  columns.map(([heading, cell]) => {
    const text = cell(row);
    return !!text && [heading, text];
  });

/** @type {<T>(value: T | null | undefined, write: (value: T) => string) => string | undefined} */
export const ifKnown = (value, write) => (value === null || value === undefined ? undefined : write(value));

/**
 * @param {{label: string, value: number, text: string, style: string, tip: () => Tip}[]} bars
 * @param {number} longest The value that fills a row.
 */
export function barList(bars, longest = extent(bars.map(({ value }) => value))[1]) {
  const rows = bars.map(({ label, value, text, style, tip }) => {
    const bar = html("span", { class: `bar ${style}`, style: `width: ${(100 * value) / (longest || 1)}%` });
    return withTip(
      html(
        "li",
        {},
        html("span", {}, label),
        html("span", { class: "track" }, bar),
        html("span", { class: "number" }, text),
      ),
      tip,
    );
  });
  return navigable(html("ul", { class: "bars" }, rows));
}
