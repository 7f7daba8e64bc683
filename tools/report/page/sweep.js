// The page of `sim sweep`.
import { atSize, curvePair, seriesKey, seriesStyles } from "./curves.js";
import { card, chooser } from "./dom.js";
import {
  gainCell,
  gainRangeText,
  heatOfAxes,
  heatOfSizes,
  largestResult,
  markedGain,
  markOtherWork,
  pointColumns,
  portsText,
  severalCollectives,
  timeOfPoint,
} from "./gains.js";
import { countText, gainText, groupBy, rateText, sizeText, timeText } from "./numbers.js";
import { callText, sampleOf } from "./run.js";
import { barList, figureTable, ifKnown } from "./tables.js";
import { assumedCard } from "./workload.js";

/** The shortcuts are good to 2%, so a smaller gain proves nothing. */
const leastGain = 1.02;

/** @typedef {import("./gains.js").Variant} Variant */

/** @type {(baseline: Variant, ranked: Variant[]) => HTMLElement[]} */
const comparisonCards = (baseline, ranked) => {
  const collectives = groupBy(
    [baseline, ...ranked].flatMap(({ results }) => results),
    (result) => result.collective,
  );
  const curved = collectives.filter(([, results]) =>
    results.some((result) => Math.abs(result.size_bytes / results[0].size_bytes - 1) > 0.02),
  );
  const order = ranked.every((point) => point.same_work) ? "fastest first" : "grouped by work, fastest first";
  if (curved.length === 0) {
    const shown = ranked.slice(0, 16);
    const bars = [baseline, ...shown].map((point) => {
      const us = timeOfPoint(point) ?? 0;
      return {
        label: markOtherWork(point, point.label),
        value: us,
        text: timeText(us),
        style: point === baseline ? "s0" : "s1",
        tip: gainCell(point).tip,
      };
    });
    return [
      card(
        `Time, ${order}`,
        shown.length < ranked.length ? `These are the first ${shown.length} of ${ranked.length} points.` : "",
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
          name: markOtherWork(point, point.label),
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
    return card(`${collective} by size`, "", chooser(`Points, ${order}`, options, view));
  });
};

/**
 * Only the points that do the baseline's work compete.
 * @type {(baseline: Variant, ranked: Variant[]) => Pick<View, "headline" | "tiles">}
 */
const verdictOfSweep = (baseline, ranked) => {
  const rivals = ranked.filter((point) => point.same_work);
  if (rivals.length === 0)
    return { headline: "Every point does other work than the baseline, so none can be called faster or slower", tiles: [] };
  const [best, worst] = [rivals[0], rivals[rivals.length - 1]];
  /** @param {Variant} point */
  const score = (point) => gainText(point.mean_gain ?? 1);
  const noun = severalCollectives(baseline.results).length > 0 ? "calls" : "sizes";
  const mean = baseline.results.length > 1 ? ` (mean of ${baseline.results.length} ${noun})` : "";
  const tied = rivals.filter((point) => score(point) === score(best)).length - 1;
  const winner = tied > 0 ? `${best.label} (tied with ${tied} more)` : best.label;
  const noise = best.mean_gain_within_noise ? ", which is within the noise" : "";
  const among = rivals.length < ranked.length ? " that does the same work" : "";
  return {
    headline:
      (best.mean_gain ?? 1) < leastGain
        ? `The baseline is as good as any point${among}: none is more than 2% faster${mean}`
        : `${winner} is the fastest point${among}: it is ${score(best)} as fast as the baseline${mean}${noise}`,
    tiles: [
      ["Gain of the fastest point", score(best), best.label],
      ["Gain of the slowest point", score(worst), worst.label],
    ],
  };
};

/** @type {(baseline: Variant, ranked: Variant[], all: number) => Pick<View, "headline" | "tiles">} */
const summarizeSweep = (baseline, ranked, all) => {
  if (ranked.length === 0) return { headline: "No point of the sweep can run", tiles: [] };
  const { headline, tiles } = verdictOfSweep(baseline, ranked);
  const call = largestResult(baseline);
  return {
    headline,
    tiles: [
      ...tiles,
      [
        "Baseline",
        timeText(timeOfPoint(baseline) ?? 0),
        call
          ? `${callText(call)}, ${rateText(call.busbw_GBps)}`
          : baseline.workload
            ? "for one step"
            : "for start-up (an estimate)",
      ],
      [
        "Points",
        String(all),
        ranked.length < all ? `${countText(all - ranked.length, "point")} cannot run` : "all can run",
      ],
    ],
  };
};

/** @param {Variant[]} ranked */
const hasPeers = (ranked) => ranked.some((point, i) => !point.same_work && point.work === ranked[i - 1]?.work);

/** @type {(sweep: SweepDocument, ranked: Variant[]) => string} */
const noteOnGains = (sweep, ranked) =>
  [
    "Gain is the baseline's time divided by the point's, so a point above 1× is faster.",
    sweep.recorded
      ? `The baseline is a prediction too. The recorded step took ${timeText(sweep.recorded.time_us)}.`
      : "The baseline is the scenario as written.",
    ranked.some((point) => !point.same_work) &&
      "A point marked * does other work, so its gain does not show that the same job runs faster.",
    hasPeers(ranked) &&
      "The table below also compares it with the first point of its group, which does the same work.",
    ranked.some(({ results }) => results.some(({ gain }) => gain === null)) &&
      "The calls differ, so a gain covers only those that a point shares with the baseline.",
    ...sweep.no_effect.map((heading) => `Every value of ${heading} gives exactly the same times.`),
  ]
    .filter(Boolean)
    .join(" ");

/** @type {(baseline: Variant, ranked: Variant[]) => TableColumn<Variant>[]} */
const comparisonColumns = (baseline, ranked) => {
  const grouped = hasPeers(ranked);
  const heading = baseline.results.length > 1 ? "Mean gain" : "Gain";
  const portsDiffer = ranked.some((point) => portsText(point) !== portsText(baseline));
  /** @type {TableColumn<Variant>[]} */
  const ofCollectives = severalCollectives(baseline.results).map((collective) => [
    `Gain of ${collective}`,
    (point) => markedGain(point, point.collective_gains[collective]),
    "number",
  ]);
  return [
    [heading, (point) => markedGain(point, point.mean_gain), "number"],
    ["80% range of the gain", gainRangeText],
    ...ofCollectives,
    ["Gain in its group", (point) => (grouped ? ifKnown(point.same_work_gain, gainText) : ""), "number"],
    ["Switch ports", (point) => (portsDiffer ? portsText(point) : "")],
  ];
};

/** @type {(sweep: SweepDocument, grid: SweepGrid) => View} */
export const sweepView = (sweep, { axes, points: places }) => {
  const baseline = { ...sweep.baseline, label: "baseline", steps: [], cells: ["(baseline)"] };
  const points = sweep.points.map((point, i) => ({
    ...point,
    ...places[i],
    cells: places[i].steps.map((step, axis) => axes[axis].labels[step]),
  }));
  const ranked = points
    .filter(({ error }) => error === null)
    .sort((a, b) => (a.work ?? 0) - (b.work ?? 0) || (b.same_work_gain ?? 0) - (a.same_work_gain ?? 0));
  const calls = baseline.results;
  const heat =
    axes.length === 1 && calls.length > 1
      ? heatOfSizes(points, axes[0], calls)
      : heatOfAxes(points, axes, calls);
  /** @type {TableColumn<Variant>[]} */
  const axisColumns = axes.map(({ heading }, axis) => [heading, (point) => point.cells[axis]]);
  return {
    ...summarizeSweep(baseline, ranked, points.length),
    cards: [
      card("Gain over the baseline", noteOnGains(sweep, ranked), heat),
      ...comparisonCards(baseline, ranked),
      assumedCard(sweep.recorded),
    ],
    table: figureTable(
      [baseline, ...ranked, ...points.filter(({ error }) => error !== null)],
      [...axisColumns, ...comparisonColumns(baseline, ranked), ...pointColumns(largestResult)],
    ),
  };
};
