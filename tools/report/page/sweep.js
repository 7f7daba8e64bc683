// The page of `sim sweep`.
import { atSize, curvePair, seriesKey, seriesStyles } from "./curves.js";
import { card, chooser } from "./dom.js";
import { heatMap } from "./heat.js";
import { countText, gainText, groupBy, highest, rateText, sizeText, timeText } from "./numbers.js";
import { callText, choiceText, limitText, sampleOf } from "./run.js";
import { barList, figureTable, ifKnown, tipRows } from "./tables.js";

/** The shortcuts are good to 2%, so a smaller gain proves nothing. */
const leastGain = 1.02;

/** @typedef {SweepPoint & {label: string, steps: number[], cells: string[]}} Variant A point, with its label on each axis. */

/** @type {(point: SweepPoint) => TimedResult | undefined} */
const largestResult = ({ results }) =>
  results.length > 0 ? highest(results, (result) => result.size_bytes) : undefined;
/** @param {SweepPoint} point */
const timeOfPoint = (point) => (point.workload ?? point.startup ?? largestResult(point))?.time_us;
/** @type {(point: SweepPoint, call: TimedResult) => TimedResult | undefined} */
const resultFor = (point, call) =>
  atSize(
    point.results.filter(({ collective }) => collective === call.collective),
    call.size_bytes,
    (result) => result.size_bytes,
  );

/** @type {(resultOf: (point: Variant) => TimedResult | undefined) => TableColumn<Variant>[]} */
const pointColumns = (resultOf) => [
  ["Ranks", (point) => ifKnown(point.ranks, String), "number"],
  ["Call", (point) => ifKnown(resultOf(point), callText)],
  [
    "Time",
    (point) => ifKnown((point.workload ?? point.startup ?? resultOf(point))?.time_us, timeText),
    "number",
  ],
  ["Not hidden", (point) => ifKnown(point.workload?.exposed_us, timeText), "number"],
  ["busbw", (point) => ifKnown(resultOf(point)?.busbw_GBps, rateText), "number"],
  ["Choice", (point) => ifKnown(resultOf(point), choiceText)],
  ["Limit", (point) => ifKnown(resultOf(point)?.bottleneck, limitText)],
  ["Cannot run", (point) => point.error ?? "", "prose"],
];

/**
 * The gain of one call, or with none the mean.
 * @type {(point: Variant, call?: TimedResult) => import("./heat.js").HeatCell}
 */
const gainCell = (point, call) => {
  const gain = call ? resultFor(point, call)?.gain : point.mean_gain;
  const columns = pointColumns(call ? (one) => resultFor(one, call) : largestResult);
  const name = call || point.results.length < 2 ? "Gain" : "Mean gain";
  return {
    gain,
    tip: () => ({ title: point.label, rows: [!!gain && [name, gainText(gain)], ...tipRows(point, columns)] }),
  };
};

/**
 * One axis across and the others down, for a choice of calls.
 * @type {(points: Variant[], axes: SweepAxis[], calls: TimedResult[]) => HTMLElement}
 */
const heatOfAxes = (points, axes, calls) => {
  const fitsAcross = 12;
  const across =
    axes.length === 2
      ? axes[1]
      : highest([...axes].reverse(), ({ labels }) => (labels.length <= fitsAcross ? labels.length : 0));
  /** @type {<T>(byAxis: T[]) => T[]} */
  const down = (byAxis) => byAxis.filter((_, axis) => axes[axis] !== across);
  const options = calls.length > 1 ? ["all sizes (geometric mean)", ...calls.map(callText)] : ["all"];
  return chooser("Gain at", options, (option) => {
    const rows = groupBy(points, ({ steps }) => String(down(steps))).map(([, row]) => ({
      labels: down(row[0].cells),
      cells: row.map((point) => gainCell(point, calls[option - 1])),
    }));
    const cells = rows.flatMap((row) => row.cells);
    const best = highest(cells, ({ gain }) => gain ?? 0).gain;
    for (const cell of cells) cell.best = !!best && !!cell.gain && gainText(cell.gain) === gainText(best);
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
const heatOfSizes = (points, axis, calls) => {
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
            ? { ...cell, text: cell.gain.toFixed(cell.gain < 9.95 ? 1 : 0) }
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

/** @type {(baseline: Variant, ranked: Variant[]) => HTMLElement[]} */
const comparisonCards = (baseline, ranked) => {
  const collectives = groupBy(
    [baseline, ...ranked].flatMap(({ results }) => results),
    (result) => result.collective,
  );
  const curved = collectives.filter(([, results]) =>
    results.some((result) => Math.abs(result.size_bytes / results[0].size_bytes - 1) > 0.02),
  );
  if (curved.length === 0) {
    const shown = ranked.slice(0, 16);
    const bars = [baseline, ...shown].map((point) => {
      const us = timeOfPoint(point) ?? 0;
      return {
        label: point.label,
        value: us,
        text: timeText(us),
        style: point === baseline ? "s0" : "s1",
        tip: gainCell(point).tip,
      };
    });
    return [
      card(
        "Time, best first",
        shown.length < ranked.length ? `The best ${shown.length} of ${ranked.length} points.` : "",
        barList(bars),
      ),
    ];
  }
  return curved.map(([collective]) => {
    const having = ranked.filter(({ results }) => results.some((result) => result.collective === collective));
    const pages = Array.from(
      { length: Math.max(Math.ceil(having.length / seriesStyles), 1) },
      (_, page) => page * seriesStyles,
    );
    const options = pages.map(
      (first) => `${first + 1} to ${Math.min(first + seriesStyles, having.length)} of ${having.length}`,
    );
    const view = (/** @type {number} */ page) => {
      /** @type {import("./curves.js").Series[]} */
      const series = [baseline, ...having.slice(pages[page], pages[page] + seriesStyles)].map(
        (point, style) => ({
          name: point.label,
          style,
          look: style === 0 ? "dashes" : "line",
          samples: point.results.filter((result) => result.collective === collective).map(sampleOf),
        }),
      );
      /** @type {(size: number) => Tip} */
      const tip = (size) => ({
        title: `${collective}, ${sizeText(size)}`,
        rows: series.map((one) => {
          const sample = atSize(one.samples, size, (known) => known.size);
          return sample && [one.name, `${rateText(sample.rate)}, ${timeText(sample.us)}`, seriesKey(one)];
        }),
      });
      return curvePair({ series, tip });
    };
    return card(`${collective} by size`, "", chooser("Points, best first", options, view));
  });
};

/** @type {(baseline: Variant, ranked: Variant[], all: number) => Pick<View, "headline" | "tiles">} */
const summarizeSweep = (baseline, ranked, all) => {
  if (ranked.length === 0) return { headline: "No point of the sweep can run", tiles: [] };
  const [best, worst] = [ranked[0], ranked[ranked.length - 1]];
  const comparable = ranked.every((point) => point.mean_gain !== null);
  /** @param {Variant} point */
  const score = (point) =>
    comparable ? gainText(point.mean_gain ?? 1) : rateText(largestResult(point)?.busbw_GBps ?? 0);
  const call = largestResult(baseline);
  const mean = baseline.results.length > 1 ? `, as the mean of ${baseline.results.length} sizes` : "";
  const tied = ranked.filter((point) => score(point) === score(best)).length - 1;
  const winner = tied > 0 ? `${best.label} (tied with ${tied} more)` : best.label;
  const headline = !comparable
    ? `${winner} has the highest bus bandwidth, ${score(best)}`
    : (best.mean_gain ?? 1) < leastGain
      ? `No point is over 2% faster than the baseline, and the worst has ${score(worst)} its speed${mean}`
      : `${winner} is fastest: ${score(best)} the baseline's speed${mean}`;
  return {
    headline,
    tiles: [
      ["Best", score(best), best.label],
      ["Worst", score(worst), worst.label],
      [
        "Baseline",
        timeText(timeOfPoint(baseline) ?? 0),
        call
          ? `${callText(call)}, ${rateText(call.busbw_GBps)}`
          : baseline.workload
            ? "a step"
            : "start-up, an estimate",
      ],
      [
        "Points",
        String(all),
        ranked.length < all ? `${countText(all - ranked.length, "point")} cannot run` : "all can run",
      ],
    ],
  };
};

/** @type {(sweep: SweepDocument, grid: SweepGrid) => View} */
export const sweepView = (sweep, { axes, points: places }) => {
  const baseline = { ...sweep.baseline, label: "baseline", steps: [], cells: ["(baseline)"] };
  const points = sweep.points.map((point, i) => ({
    ...point,
    ...places[i],
    cells: places[i].steps.map((step, axis) => axes[axis].labels[step]),
  }));
  const ran = points.filter(({ error }) => error === null);
  const comparable = ran.every((point) => point.mean_gain !== null);
  /** @param {Variant} point */
  const merit = (point) => (comparable ? point.mean_gain : largestResult(point)?.busbw_GBps) ?? 0;
  const ranked = ran.sort((a, b) => merit(b) - merit(a));
  const calls = baseline.results;
  const heat =
    axes.length === 1 && calls.length > 1
      ? heatOfSizes(points, axes[0], calls)
      : heatOfAxes(points, axes, calls);
  const note =
    "The baseline's time over the point's. The baseline is the scenario as written." +
    (ran.some(({ ranks }) => ranks !== baseline.ranks)
      ? " Ranks differ: a gain compares one call of the same size."
      : "") +
    (ran.some(({ results }) => results.some(({ gain }) => gain === null))
      ? " Calls differ: a gain covers only those that a point shares with the baseline."
      : "");
  /** @type {TableColumn<Variant>[]} */
  const axisColumns = axes.map(({ heading }, axis) => [heading, (point) => point.cells[axis]]);
  return {
    ...summarizeSweep(baseline, ranked, points.length),
    cards: [card("Gain over the baseline", note, heat), ...comparisonCards(baseline, ranked)],
    table: figureTable(
      [baseline, ...ranked, ...points.filter(({ error }) => error !== null)],
      [
        ...axisColumns,
        [calls.length > 1 ? "Mean gain" : "Gain", (point) => ifKnown(point.mean_gain, gainText), "number"],
        ...pointColumns(largestResult),
      ],
    ),
  };
};
