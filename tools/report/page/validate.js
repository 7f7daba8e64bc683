// The page of `sim validate`.
import { atSize, axes, curvePair, marker, seriesKey, seriesStyles } from "./curves.js";
import { caption, card, chooser, drawing, fitted, legend, svg, swatch } from "./dom.js";
import {
  brief,
  changeText,
  countText,
  extent,
  groupBy,
  logScale,
  percentText,
  sizeText,
  timeText,
} from "./numbers.js";
import { figureTable, ifKnown, tipRows } from "./tables.js";
import { navigable, withTip } from "./tips.js";

/** @typedef {Case & {measured_us: number, predicted_us: number}} Compared */

/** @type {(one: Case) => one is Compared} */
const isCompared = (one) => one.status === "ok" && !!one.measured_us && !!one.predicted_us;
/** @param {Case} one */
const settingsText = (one) =>
  Object.entries(one.settings)
    .map(([key, value]) => `${key}=${value}`)
    .join(" ");

/** @type {TableColumn<Case>[]} */
const caseColumns = [
  ["Settings", settingsText],
  ["Size", (one) => (one.size_bytes > 0 ? sizeText(one.size_bytes) : ""), "number"],
  ["Measured", (one) => ifKnown(one.measured_us, timeText), "number"],
  ["Spread", (one) => (one.measured_us ? percentText(one.spread) : ""), "number"],
  ["Predicted", (one) => ifKnown(one.predicted_us, timeText), "number"],
  ["Error", (one) => (isCompared(one) ? changeText(one.predicted_us / one.measured_us) : ""), "number"],
  ["Status", (one) => one.status],
  ["Note", (one) => one.note, "prose"],
];

/**
 * Predicted against measured.
 * @param {Compared[]} cases
 */
function parityCard(cases) {
  const groups = groupBy(cases, (one) => one.name);
  /** @param {number} group */
  const styleOf = (group) => (group % seriesStyles) + 1;
  const [least, most] = extent(cases.flatMap((one) => [one.measured_us, one.predicted_us]));
  const [low, high] = [least / 1.5, most * 1.5];
  const margin = 1.25;
  /** @param {number} width */
  const draw = (width) => {
    const plot = { left: 66, right: width - 20, top: 22, bottom: width < 500 ? 260 : 340 };
    const x = logScale([low, high], plot.left, plot.right, 70, 10);
    const y = logScale([low, high], plot.bottom, plot.top, 34, 10);
    /** @param {number[][]} corners */
    const through = (corners) =>
      "M" + corners.map(([measured, predicted]) => `${x.at(measured)},${y.at(predicted)}`).join("L");
    const band = [
      [low, low],
      [low, low * margin],
      [high / margin, high],
      [high, high],
      [high, high * (2 - margin)],
      [low / (2 - margin), low],
    ];
    const marks = groups.flatMap(([name, some], group) =>
      some.map((one) => {
        const [cx, cy] = [x.at(one.measured_us), y.at(one.predicted_us)];
        const mark = svg(
          "g",
          { class: "dot" },
          svg("circle", { cx, cy, r: 8 }),
          marker(cx, cy, styleOf(group)),
        );
        return withTip(mark, () => ({ title: name, rows: tipRows(one, caseColumns) }));
      }),
    );
    /** @param {number} us */
    const write = (us) => timeText(us, brief);
    return navigable(
      drawing(
        width,
        plot.bottom + 40,
        "Predicted against measured time",
        axes(plot, x, y, write, write),
        [
          svg("path", { d: through(band) + "Z", class: "band s0" }),
          svg("path", {
            d: through([
              [low, low],
              [high, high],
            ]),
            class: "axis",
          }),
          caption(plot.left - 7, 10, "predicted", "end", "ink"),
          caption(plot.right, plot.bottom + 35, "measured", "end", "ink"),
        ],
        marks,
      ),
    );
  };
  /** @type {[Element, string][]} */
  const keys = groups.map(([name], group) => [seriesKey({ style: styleOf(group), look: "points" }), name]);
  const note = "A case below the diagonal ran slower than predicted.";
  return card(
    "Predicted against measured",
    note,
    fitted(draw),
    legend([...keys, [swatch("faint s0"), `within ${percentText(margin - 1)}`]]),
  );
}

/**
 * The cases of one name, a few settings at a time.
 * @type {(name: string, cases: Case[]) => HTMLElement | false}
 */
const caseCard = (name, cases) => {
  const together = 4;
  const sized = cases.filter((one) => one.status === "ok" && one.size_bytes > 0);
  const groups = groupBy(sized, settingsText).filter(([, some]) => some.length > 1);
  const pages = groupBy(groups, (group) => Math.floor(groups.indexOf(group) / together)).map(
    ([, page]) => page,
  );
  /** @type {(some: Case[], field: "measured_us" | "predicted_us") => import("./curves.js").Sample[]} */
  const samplesOf = (some, field) =>
    some.map((one) => ({
      size: one.size_bytes,
      us: one[field] ?? 0,
      rate: one.size_bytes / (one[field] ?? 1) / 1e3,
    }));
  /** @param {number} page */
  const view = (page) =>
    curvePair({
      rateName: "Algorithm bandwidth",
      series: pages[page].flatMap(([settings, some], i) => [
        { name: settings, style: i + 1, look: "dashes", samples: samplesOf(some, "predicted_us") },
        { name: settings, style: i + 1, look: "points", samples: samplesOf(some, "measured_us") },
      ]),
      keys: pages[page].map(([settings], i) => [
        seriesKey({ style: i + 1, look: "points" }),
        settings || name,
      ]),
      tip: (size) => ({
        title: `${sizeText(size)}: measured, then predicted`,
        rows: pages[page].map(([settings, some], i) => {
          const one = atSize(some, size, (known) => known.size_bytes);
          const times = [one?.measured_us, one?.predicted_us].map((us) => ifKnown(us, timeText) ?? "–");
          return one && [settings, times.join(", "), seriesKey({ style: i + 1, look: "points" })];
        }),
      }),
    });
  const options = pages.map(
    (page, i) => `${i * together + 1} to ${i * together + page.length} of ${groups.length}`,
  );
  return (
    pages.length > 0 &&
    card(name, "Solid points are measured, and dashed lines predicted.", chooser("Settings", options, view))
  );
};

/** @type {(validation: ValidateDocument) => View} */
export const validateView = ({ cases, hardware, busy }) => {
  const compared = cases.filter(isCompared);
  const errors = compared
    .map((one) => Math.abs(one.predicted_us / one.measured_us - 1))
    .sort((a, b) => a - b);
  const median = (errors[(errors.length - 1) >> 1] + errors[errors.length >> 1]) / 2;
  const [ok, wrong, skipped] = ["ok", "wrong", "skipped"].map(
    (status) => cases.filter((one) => one.status === status).length,
  );
  /** @type {Tile[]} */
  const errorTiles = [
    ["Median error", percentText(median), "of the measured time"],
    [
      "90th percentile",
      percentText(errors[Math.ceil(0.9 * errors.length) - 1]),
      `of ${countText(errors.length, "case")}`,
    ],
  ];
  return {
    headline:
      wrong > 0
        ? `${wrong} of ${countText(cases.length, "case")} gave wrong data`
        : errors.length > 0
          ? `Predictions are off by a median of ${percentText(median)} over ${countText(errors.length, "measured case")}`
          : ok > 0
            ? `${countText(ok, "case")} measured, with no prediction to compare`
            : "Nothing could be measured on this machine",
    tone: wrong > 0 ? "bad" : undefined,
    about: [
      Object.entries(hardware)
        .map(([key, value]) => `${key}: ${value}`)
        .join("; "),
      ...busy.map(({ note }) => `The machine was busy: ${note}.`),
    ],
    tiles: [
      ...(errors.length > 0 ? errorTiles : []),
      ["Ran correctly", String(ok), `${wrong} gave wrong data`],
      ["Skipped", String(skipped), skipped > 0 ? "the table says why" : ""],
    ],
    cards: [
      compared.length > 0 && parityCard(compared),
      ...groupBy(cases, (one) => one.name).map(([name, some]) => caseCard(name, some)),
    ],
    table: figureTable(cases, [["Case", (one) => one.name], ...caseColumns]),
  };
};
