// The figures of a sweep's points, and the maps of their gains.
import { atSize } from "./curves.js";
import { chooser } from "./dom.js";
import { heatMap } from "./heat.js";
import { gainText, groupBy, highest, rateText, sizeText, timeText } from "./numbers.js";
import { callText, choiceText, limitText, rangeText } from "./run.js";
import { ifKnown, tipRows } from "./tables.js";

/** @typedef {SweepPoint & SweepGrid["points"][number] & {cells: string[]}} Variant A point, with its label on each axis. */

/** @type {(point: SweepPoint) => TimedResult | undefined} */
export const largestResult = ({ results }) =>
  results.length > 0 ? highest(results, (result) => result.size_bytes) : undefined;
/** @type {(point: SweepPoint, call: TimedResult) => TimedResult | undefined} */
const resultFor = (point, call) =>
  atSize(
    point.results.filter(({ collective }) => collective === call.collective),
    call.size_bytes,
    (result) => result.size_bytes,
  );

/** @type {(point: SweepPoint, part: keyof Shares) => string} */
const partOfStep = ({ workload }, part) =>
  workload && workload[part] > workload.time_us / 1000 ? timeText(workload[part]) : "";

/** @type {(resultOf: (point: Variant) => TimedResult | undefined) => TableColumn<Variant>[]} */
export const pointColumns = (resultOf) => [
  ["Ranks", (point) => ifKnown(point.ranks, String), "number"],
  ["Call", (point) => ifKnown(resultOf(point), callText)],
  [
    "Time",
    (point) => ifKnown((point.workload ?? point.startup ?? resultOf(point))?.time_us, timeText),
    "number",
  ],
  ["80% range", (point) => rangeText(point.workload ?? point.startup ?? resultOf(point) ?? {}), "number"],
  ["Not hidden", (point) => ifKnown(point.workload?.exposed_us, timeText), "number"],
  ["Waiting for ranks", (point) => partOfStep(point, "waiting_us"), "number"],
  ["Idle", (point) => partOfStep(point, "idle_us"), "number"],
  ["busbw", (point) => ifKnown(resultOf(point)?.busbw_GBps, rateText), "number"],
  ["Choice", (point) => ifKnown(resultOf(point), choiceText)],
  ["Bottleneck", (point) => ifKnown(resultOf(point)?.bottleneck, limitText)],
  ["How its work differs", (point) => point.work_changes.join("; "), "prose"],
  ["Cannot run", (point) => point.error ?? "", "prose"],
];

/** @param {SweepPoint} point */
export const portsText = ({ switch_ports }) =>
  Object.entries(switch_ports ?? {})
    .map(([tier, ports]) => `${ports} per ${tier}`)
    .join(", ");

/** @type {(point: SweepPoint, text: string) => string} */
export const markOtherWork = (point, text) => (point.same_work ? text : `${text}*`);

/** @type {(point: SweepPoint, gain: number | null | undefined) => string | undefined} */
export const markedGain = (point, gain) => ifKnown(gain, (known) => markOtherWork(point, gainText(known)));

/** @param {SweepPoint} point */
export const gainRangeText = ({ mean_gain_low: low, mean_gain_high: high, mean_gain_within_noise: noise }) =>
  low === null || high === null ? "" : `${gainText(low)} to ${gainText(high)}${noise ? ", within the noise" : ""}`;

/**
 * The gain of one call, the mean of one collective, or with neither the mean of all.
 * @type {(point: Variant, of?: TimedResult | string) => import("./heat.js").HeatCell}
 */
const gainCell = (point, of) => {
  const call = typeof of === "object" ? of : undefined;
  const mean = typeof of === "string" ? point.collective_gains[of] : point.mean_gain;
  const gain = call ? resultFor(point, call)?.gain : mean;
  const columns = pointColumns(call ? (one) => resultFor(one, call) : largestResult);
  const name = call || point.results.length < 2 ? "Gain" : "Mean gain";
  return {
    gain,
    text: markedGain(point, gain),
    tip: () => ({ title: point.label, rows: [!!gain && [name, gainText(gain)], ...tipRows(point, columns)] }),
  };
};

/** @param {TimedResult[]} calls */
export const severalCollectives = (calls) => {
  const names = [...new Set(calls.map(({ collective }) => collective))];
  return names.length > 1 ? names : [];
};

/**
 * One axis across and the others down, for a choice of calls.
 * @type {(points: Variant[], axes: SweepAxis[], calls: TimedResult[]) => HTMLElement}
 */
export const heatOfAxes = (points, axes, calls) => {
  const fitsAcross = 12;
  const short = axes.filter(({ labels }) => labels.length <= fitsAcross).reverse();
  const across =
    axes.length === 2 || short.length === 0
      ? (short[0] ?? (axes.length > 1 ? axes[axes.length - 1] : { heading: "", labels: ["gain"] }))
      : highest(short, ({ labels }) => labels.length);
  /** @type {<T>(byAxis: T[]) => T[]} */
  const down = (byAxis) => byAxis.filter((_, axis) => axes[axis] !== across);
  const parts = [...severalCollectives(calls), ...calls];
  const names = parts.map((part) => (typeof part === "string" ? `${part} (geometric mean)` : callText(part)));
  const options = calls.length > 1 ? ["all sizes (geometric mean)", ...names] : ["all"];
  return chooser("Gain at", options, (option) => {
    const cellOf = new Map(points.map((point) => [point, gainCell(point, parts[option - 1])]));
    const rows = groupBy(points, ({ steps }) => String(down(steps))).map(([, row]) => ({
      labels: down(row[0].cells),
      cells: row.flatMap((point) => cellOf.get(point) ?? []),
    }));
    const rivals = points.flatMap((point) => (point.same_work && cellOf.get(point)) || []);
    const best = rivals.reduce((most, { gain }) => Math.max(most, gain ?? 0), 0);
    for (const cell of rivals) cell.best = !!cell.gain && gainText(cell.gain) === gainText(best);
    return heatMap({
      rowKeys: down(axes).map(({ heading }) => heading),
      columnKey: across.heading,
      columns: across.labels,
      rows,
    });
  });
};

/**
 * One axis down and the sizes across.
 * @type {(points: Variant[], axis: SweepAxis, calls: TimedResult[]) => HTMLElement}
 */
export const heatOfSizes = (points, axis, calls) => {
  const groups = groupBy(calls, (call) => call.collective);
  return chooser(
    "Collective",
    groups.map(([collective]) => collective),
    (option) => {
      const [collective, some] = groups[option];
      const rows = points.map((point) => ({
        labels: point.cells,
        cells: some.map((call) => {
          const cell = gainCell(point, call);
          return some.length > 12 && cell.gain
            ? { ...cell, text: markOtherWork(point, cell.gain.toFixed(cell.gain < 9.95 ? 1 : 0)) }
            : cell;
        }),
      }));
      return heatMap({
        rowKeys: [axis.heading],
        columnKey: `size of ${collective}`,
        columns: some.map((call) => sizeText(call.size_bytes)),
        rows,
      });
    },
  );
};
