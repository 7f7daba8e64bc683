// A table of gains, coloured from slower through equal to faster.
import { html } from "./dom.js";
import { extent, gainText, groupBy } from "./numbers.js";
import { navigable, withTip } from "./tips.js";

/**
 * @typedef {{gain: number | null | undefined, text?: string, best?: boolean, tip: () => Tip}} HeatCell
 *
 * @typedef {object} HeatMap
 * @property {string[]} rowKeys
 * @property {string} columnKey
 * @property {string[]} columns
 * @property {{labels: string[], cells: HeatCell[]}[]} rows With a label for each row key.
 */

/** @param {HeatMap} map */
export function heatMap({ rowKeys, columnKey, columns, rows }) {
  const gains = rows.flatMap(({ cells }) => cells.map(({ gain }) => gain ?? 1));
  // A floor, so that a difference too small to matter does not get the full colour.
  const reach = extent([Math.log(1.25), ...gains.map((gain) => Math.abs(Math.log(gain)))])[1];
  /** @param {number} gain */
  const tint = (gain) =>
    `background: rgb(var(${gain > 1 ? "--faster" : "--slower"}) / ${((0.75 * Math.abs(Math.log(gain))) / reach).toFixed(3)})`;
  /** @param {HeatCell} cell */
  const draw = ({ gain, text, best, tip }) =>
    withTip(
      html(
        "td",
        { style: gain ? tint(gain) : undefined, class: best ? "best" : gain ? undefined : "void" },
        text ?? (gain ? gainText(gain) : "–"),
      ),
      tip,
    );
  /**
   * The rows that a heading spans, or 0 under one that began above.
   * @type {(row: number, depth: number) => number}
   */
  const spanAt = (row, depth) => spans[depth].get(rows[row]) ?? 0;
  const spans = rowKeys.map(
    (_, depth) =>
      new Map(
        groupBy(rows, (row) =>
          depth === rowKeys.length - 1 ? row : JSON.stringify(row.labels.slice(0, depth + 1)),
        ).map(([, run]) => [run[0], run.length]),
      ),
  );
  const body = rows.map(({ labels, cells }, row) =>
    html(
      "tr",
      {},
      labels.map(
        (label, depth) =>
          spanAt(row, depth) > 0 && html("th", { scope: "row", rowspan: spanAt(row, depth) }, label),
      ),
      cells.map(draw),
    ),
  );
  const head = [
    html(
      "tr",
      {},
      rowKeys.map((key) => html("th", { rowspan: 2, class: "row-key" }, key)),
      html("th", { colspan: columns.length, class: "column-key" }, columnKey),
    ),
    html(
      "tr",
      {},
      columns.map((label) => html("th", { scope: "col" }, label)),
    ),
  ];
  const table = html(
    "table",
    { class: columns.length > 12 ? "heat dense" : "heat" },
    html("thead", {}, head),
    html("tbody", {}, body),
  );
  const steps = [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1].map((step) =>
    html("span", { style: tint(Math.exp(step * reach)) }),
  );
  const scale = html(
    "p",
    { class: "legend" },
    `slower, ${gainText(Math.exp(-reach))}`,
    html("span", { class: "ramp" }, steps),
    `${gainText(Math.exp(reach))}, faster`,
  );
  return [html("div", { class: "frame" }, navigable(table)), scale];
}
