// The points of a sweep as designs to choose from: their figures, lists and parts.
import { chooser, folded, html } from "./dom.js";
import { changeText, extent, moneyText, percentText, timeText, wholeText } from "./numbers.js";
import { figureTable, ifKnown, tipRows } from "./tables.js";
import { drawTiers } from "./tiers.js";
import { navigable, withTip } from "./tips.js";

/**
 * @typedef {import("./gains.js").Variant & Placing} Design
 *
 * @typedef {object} Field The designs of one comparison.
 * @property {Design[]} designs Fastest first.
 * @property {Design} choice
 * @property {Design[]} shortlist The choice, and then the steps down.
 * @property {boolean} perGpu
 * @property {(design: Design) => Tip} tip
 */

/** @param {number} slowdown */
export const slowdownText = (slowdown) =>
  Math.abs(slowdown - 1) < 0.0005
    ? "the same"
    : slowdown >= 1.995
      ? `${slowdown.toFixed(1)}× as long`
      : `${percentText(Math.abs(slowdown - 1))} ${slowdown > 1 ? "longer" : "shorter"}`;

/** @param {number} slowdown */
const signedText = (slowdown) => (slowdown >= 1.995 ? `${slowdown.toFixed(1)}×` : changeText(slowdown));

/** @param {Design} design */
const slowdownRangeText = ({ slowdown_low: low, slowdown_high: high }) =>
  low === null || high === null ? "" : `${signedText(low)} to ${signedText(high)}`;

/** @param {Design} design */
const standingText = (design) =>
  design.unbeaten === undefined
    ? ""
    : design.unbeaten
      ? "unbeaten"
      : design.beaten_within_noise
        ? "beaten*"
        : "beaten";

/** @type {(field: Field, design: Design) => string} */
const savingText = ({ choice }, { saving }) =>
  saving && choice.compared_cost
    ? `${moneyText(saving)} (${percentText(Math.abs(saving) / choice.compared_cost)})`
    : "";

/** @type {(perGpu: boolean) => TableColumn<Design>[]} */
const costColumns = (perGpu) => [
  ["GPUs", (design) => (perGpu ? ifKnown(design.ranks, wholeText) : ""), "number"],
  ["Cost", (design) => ifKnown(design.cost, moneyText), "number"],
  ["Cost a GPU", (design) => (perGpu ? ifKnown(design.compared_cost, moneyText) : ""), "number"],
];

/** @type {(choice: Design) => TableColumn<Design>[]} */
const timeColumns = (choice) => [
  ["Time", (design) => timeText(design.mean_time_us), "number"],
  [
    `Beside ${choice.number === 0 ? "the baseline" : choice.unbeaten ? "no. 1" : "the fastest"}`,
    (design) => (design === choice ? "" : slowdownText(design.slowdown)),
    "number",
  ],
];

/** @type {(comparison: Comparison, all: import("./gains.js").Variant[]) => Field} */
export const fieldOf = (comparison, all) => {
  const at = (/** @type {number} */ number) => /** @type {Design} */ (all[number]);
  const [choice, perGpu] = [at(comparison.choice), comparison.per_gpu];
  /** @type {TableColumn<Design>[]} */
  const columns = [
    ...costColumns(perGpu),
    ...timeColumns(choice),
    ["80% range of that", slowdownRangeText],
    ["Beaten by", (design) => ifKnown(design.beaten_by, (number) => at(number).label)],
  ];
  return {
    designs: comparison.points.map(at),
    choice,
    shortlist: [choice, ...comparison.steps_down.map(at)],
    perGpu,
    tip: (design) => ({ title: design.label, rows: tipRows(design, columns) }),
  };
};

/** @type {(field: Field, design: Design) => string} */
export const designStyle = ({ choice }, design) =>
  design === choice ? "s3" : (design.unbeaten ?? design.as_fast) ? "s1" : "pale";

/** @param {Field} field */
export const shortlistTable = (field) =>
  figureTable(field.shortlist, [
    ["No.", (design) => String(field.shortlist.indexOf(design) + 1), "number"],
    ["Design", (design) => design.label, "named"],
    ...costColumns(field.perGpu).slice(1),
    [field.perGpu ? "Saves a GPU" : "Saves", (design) => savingText(field, design), "number"],
    ...timeColumns(field.choice),
    ["80% range of that", slowdownRangeText],
  ]);

/** @type {(field: Field, designs: Design[], longest: number) => HTMLElement} */
const rankedRows = (field, designs, longest) => {
  /** @param {number} us */
  const length = (us) => `${Math.min((100 * us) / longest, 100)}%`;
  /** @param {Design} design */
  const bar = (design) => {
    const [low, high] = [design.slowdown_low, design.slowdown_high].map(
      (slowdown) => (slowdown ?? 0) * field.choice.mean_time_us,
    );
    return html(
      "div",
      { class: "gauge" },
      html("span", { class: `bar ${designStyle(field, design)}`, style: `width: ${length(design.mean_time_us)}` }),
      high > 0 && html("span", { class: "whisker", style: `left: ${length(low)}; width: ${length(high - low)}` }),
    );
  };
  const [time, beside] = timeColumns(field.choice);
  const table = figureTable(designs, [
    [field.choice.unbeaten ? "Design" : "Variation", (design) => design.label, "named"],
    ...costColumns(field.perGpu).slice(1),
    time,
    ["", bar, "gauged"],
    beside,
    ["On cost and time", standingText],
  ]);
  table.removeAttribute("tabindex");
  table.classList.add("ranking");
  table.querySelectorAll("tbody tr").forEach((row, i) => withTip(row, () => field.tip(designs[i])));
  return navigable(table);
};

/** @param {Field} field */
export function rankedList(field) {
  const { designs, choice } = field;
  const longest = extent(designs.map((design) => (design.slowdown_high ?? 1) * choice.mean_time_us))[1];
  const shown = designs.length > 32 ? 24 : designs.length;
  return [
    rankedRows(field, designs.slice(0, shown), longest),
    shown < designs.length &&
      folded(`The ${designs.length - shown} slower ones`, () => rankedRows(field, designs.slice(shown), longest)),
  ];
}

/** @param {Design} design */
const billTable = ({ parts, cost, cost_of: costs }) => {
  /** @type {[keyof Parts, string][]} */
  const names = [
    ["nodes", "Nodes"],
    ["nics", "NICs"],
    ["switches", "Switches"],
    ["cables", "Cables"],
  ];
  return figureTable(names, [
    ["Part", ([, name]) => name],
    ["Count", ([part]) => ifKnown(parts?.[part], wholeText), "number"],
    ["Cost", ([part]) => ifKnown(costs?.[part], moneyText), "number"],
    ["Share", ([part]) => (cost ? ifKnown(costs?.[part], (own) => percentText(own / cost)) : ""), "number"],
  ]);
};

/**
 * The network and the parts of a design that the reader picks.
 * @param {Field} field
 */
export function designChooser({ designs, shortlist }) {
  const offered = [...new Set([...shortlist, ...designs])];
  return chooser(
    "Show",
    offered.map(({ label }) => label),
    (i) => html("div", { class: "makeup" }, drawTiers(offered[i].tiers), billTable(offered[i])),
  );
}
