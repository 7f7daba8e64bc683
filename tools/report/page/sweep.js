// The page of `sim sweep`.
import { atSize, curvePair, seriesKey, seriesStyles } from "./curves.js";
import { designChooser, fieldOf, rankedList, shortlistTable, slowdownText } from "./designs.js";
import { card, chooser, html } from "./dom.js";
import { frontierChart } from "./frontier.js";
import {
  gainRangeText,
  heatOfAxes,
  heatOfSizes,
  largestResult,
  markedGain,
  markOtherWork,
  pointColumns,
  portsText,
  severalCollectives,
} from "./gains.js";
import { countText, gainText, groupBy, moneyText, rateText, sizeText, timeText, wholeText } from "./numbers.js";
import { callText, rangeNotesCard, sampleOf } from "./run.js";
import { systemCards } from "./system.js";
import { figureTable, ifKnown } from "./tables.js";
import { assumedCard } from "./workload.js";

/**
 * @typedef {import("./gains.js").Variant} Variant
 * @typedef {import("./designs.js").Field} Field
 */

/** @type {(baseline: Variant, ranked: Variant[]) => HTMLElement[]} */
const curveCards = (baseline, ranked) => {
  const collectives = groupBy(
    [baseline, ...ranked].flatMap(({ results }) => results),
    (result) => result.collective,
  );
  const curved = collectives.filter(([, results]) =>
    results.some((result) => Math.abs(result.size_bytes / results[0].size_bytes - 1) > 0.02),
  );
  const order = ranked.every((point) => point.same_work) ? "fastest first" : "grouped by work, fastest first";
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

/** @param {Variant} point */
const timedText = ({ results, workload }) =>
  workload
    ? "for one step"
    : results.length === 0
      ? "for start-up (an estimate)"
      : results.length > 1
        ? `the mean of ${results.length} calls`
        : `for ${callText(results[0])}`;

/** @type {(field: Field, points: Variant[]) => Tile[]} */
const sweepTiles = (field, points) => {
  const { choice, designs, shortlist } = field;
  const failed = points.filter(({ error }) => error !== null).length;
  const apart = points.filter(({ error, comparison }) => error === null && comparison !== 0).length;
  const left = [apart > 0 && `${apart} more with other work`, failed > 0 && `${failed} cannot run`].filter(Boolean);
  /** @type {Tile} */
  const count = [
    choice.unbeaten ? "Designs compared" : "Variations compared",
    wholeText(designs.length),
    [
      designs.some(({ number }) => number === 0) && "with the baseline",
      choice.unbeaten && `${designs.filter(({ unbeaten }) => unbeaten).length} unbeaten`,
      ...left,
    ]
      .filter(Boolean)
      .join("; "),
  ];
  /** @type {Tile} */
  const time = [choice.unbeaten ? "Its time" : "The fastest", timeText(choice.mean_time_us), timedText(choice)];
  if (!choice.unbeaten) {
    const slowest = designs[designs.length - 1];
    return [time, ["The slowest", timeText(slowest.mean_time_us), slowest.label], count];
  }
  const [cost, ranks] = [choice.cost ?? 0, choice.ranks ?? 1];
  /** @type {Tile[]} */
  const step = shortlist
    .slice(1, 2)
    .map((next) => [
      "The next step down saves",
      `${moneyText(next.saving ?? 0)}${field.perGpu ? " a GPU" : ""}`,
      `and takes ${slowdownText(next.slowdown)}`,
    ]);
  return [
    ["Its cost", moneyText(cost), `${moneyText(cost / ranks)} for each of ${countText(ranks, "GPU")}`],
    time,
    ...step,
    count,
  ];
};

/** @type {(field: Field, built: boolean) => (HTMLElement | false)[]} */
const fieldCards = (field, built) => {
  const priced = !!field.choice.unbeaten;
  const whisker = "A line shows the 80% range of a time beside that of ";
  return [
    priced &&
      card(
        "Cost against time",
        "Each dot is a design. The numbered ones are the shortlist: each is the best that costs less than the one before.",
        frontierChart(field),
        shortlistTable(field),
      ),
    priced && card("What a design is made of", "", designChooser(field)),
    card(
      `All ${field.designs.length}, fastest first`,
      `${whisker}${priced ? "no. 1. A star marks a time that is within the noise of the design that beats it" : "the green bar"}.`,
      rankedList(field),
    ),
    !priced && built && card("What a variation is made of", "", designChooser(field)),
  ];
};

/** @type {(comparison: Comparison, leads: boolean) => HTMLElement} */
const findingsCard = ({ headline, findings, caveats }, leads) =>
  card(
    leads ? "How the others compare" : headline,
    "",
    html(
      "ul",
      { class: "findings" },
      findings.map((line) => html("li", {}, line)),
    ),
    html("p", { class: "note" }, caveats.join(" ")),
  );

/** @type {(comparisons: Comparison[], all: Variant[]) => HTMLElement} */
const comparisonChooser = (comparisons, all) => {
  const works = comparisons.map(({ points }) => {
    const first = all[points.reduce((a, b) => Math.min(a, b))];
    const work = first.comparison === all[0].comparison ? "the baseline's" : first.work_changes.join("; ");
    return `${work} (${points.length})`;
  });
  const view = (/** @type {number} */ i) => {
    const field = fieldOf(comparisons[i], all);
    const built = new Set(field.designs.map(({ tiers }) => JSON.stringify(tiers))).size > 1;
    return [findingsCard(comparisons[i], i === 0), ...fieldCards(field, built)];
  };
  return html("div", { class: "inside" }, chooser("Compare those whose work is", works, view));
};

/** @param {Variant[]} failed */
const failuresCard = (failed) =>
  failed.length > 0 &&
  card(
    `${countText(failed.length, "point")} cannot run`,
    "",
    figureTable(
      groupBy(failed, ({ error }) => error),
      [
        ["Point", ([, [first, ...more]]) => first.label + (more.length > 0 ? `, and ${more.length} more` : ""), "prose"],
        ["Reason", ([error]) => error ?? "", "prose"],
      ],
    ),
  );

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

/** @type {(sweep: SweepDocument, grid: SweepGrid, system: SystemDetail) => View} */
export const sweepView = (sweep, { axes, points: places }, system) => {
  const all = [sweep.baseline, ...sweep.points].map((point, i) => ({
    ...point,
    ...places[i],
    cells: i === 0 ? ["(baseline)"] : places[i].steps.map((step, axis) => axes[axis].labels[step]),
  }));
  const [baseline, ...points] = all;
  const failed = points.filter(({ error }) => error !== null);
  const ranked = points
    .filter(({ error }) => error === null)
    .sort((a, b) => (a.work ?? 0) - (b.work ?? 0) || (b.same_work_gain ?? 0) - (a.same_work_gain ?? 0));
  const calls = baseline.results;
  const gainCards = () => [
    card(
      "Gain over the baseline",
      noteOnGains(sweep, ranked),
      axes.length === 1 && calls.length > 1
        ? heatOfSizes(points, axes[0], calls)
        : heatOfAxes(points, axes, calls),
    ),
    ...curveCards(baseline, ranked),
  ];
  /** @type {TableColumn<Variant>[]} */
  const axisColumns = axes.map(({ key }, axis) => [key, (point) => point.cells[axis]]);
  const main = sweep.comparisons.at(0);
  const priced = all.some(({ cost }) => cost !== undefined);
  const apart = ranked.filter(({ comparison }) => comparison !== 0).length;
  const unranked =
    ranked.length > 0
      ? "Every point does other work than the rest, so none can be called faster or slower"
      : "No point of the sweep can run";
  return {
    headline: main?.headline ?? unranked,
    about: [
      [
        priced ? "Times are predicted, and costs follow from the prices in the scenario." : "Times are predicted.",
        main && apart > 0 && `The finding leaves out ${countText(apart, "point")} with other work.`,
        (!priced || main?.points.includes(0)) && `The baseline is the scenario as written (${system.about[0]}).`,
        ...axes
          .filter(({ key }) => sweep.no_effect.includes(key))
          .map(({ heading }) => `Every value of ${heading} gives exactly the same times, in this model.`),
      ]
        .filter(Boolean)
        .join(" "),
    ],
    tiles: main ? sweepTiles(fieldOf(main, all), points) : [],
    cards: [
      !!main && comparisonChooser(sweep.comparisons, all),
      failuresCard(failed),
      ...(priced ? [] : gainCards()),
      assumedCard(sweep.recorded),
      rangeNotesCard(sweep.range_notes),
    ],
    detail: () => [
      ...(priced ? gainCards() : []),
      card("The baseline", system.about.join("; ")),
      systemCards(system, "the baseline"),
    ],
    table: figureTable(
      [baseline, ...ranked, ...failed],
      [
        ...axisColumns,
        ...comparisonColumns(baseline, ranked),
        ["Cost", (point) => ifKnown(point.cost, moneyText), "number"],
        ...pointColumns(largestResult),
      ],
    ),
  };
};
