// The page of `sim run`, for calls and for start-up.
import { atSize, curvePair } from "./curves.js";
import { card } from "./dom.js";
import { countText, digits, groupBy, highest, percentText, rateText, sizeText, timeText } from "./numbers.js";
import { barList, figureTable, ifKnown, tipRows } from "./tables.js";

/** @type {(result: Result) => result is TimedResult} */
const isTimed = (result) => result.time_us !== undefined;
/** @param {Result} call */
export const callText = (call) => `${call.collective} of ${sizeText(call.size_bytes)}`;
/** @param {Choice} choice */
export const choiceText = (choice) =>
  `${choice.algorithm}, ${choice.protocol}, ${countText(choice.channels, "channel")}`;
/** @param {Bottleneck} bottleneck */
export const limitText = ({ kind, name }) => `${kind} (${name})`;
/** @type {(result: TimedResult) => import("./curves.js").Sample} */
export const sampleOf = (result) => ({
  size: result.size_bytes,
  us: result.time_us,
  rate: result.busbw_GBps,
});

/** @type {(timed: Ranged) => [number, number] | undefined} */
const rangeOf = ({ time_low_us: low, time_high_us: high }) =>
  low === undefined || high === undefined ? undefined : [low, high];
/** @param {Ranged} timed */
export const rangeText = (timed) => rangeOf(timed)?.map((us) => timeText(us)).join(" to ");
/** @type {(notes: RangeNotes) => HTMLElement | false} */
export const rangeNotesCard = (notes) =>
  Object.keys(notes).length > 0 &&
  card(
    "Why ranges are wider",
    Object.values(notes)
      .map((reason) => `${reason[0].toUpperCase()}${reason.slice(1)}.`)
      .join(" "),
  );

/** @type {(results: Pick<Result, "size_bytes" | "algorithm" | "protocol">[]) => import("./curves.js").Strip[]} */
export const choiceStrips = (results) =>
  /** @type {const} */ (["algorithm", "protocol"]).map((name) => ({
    name,
    ruled: true,
    cells: results.map((one) => ({ size: one.size_bytes, label: one[name] })),
  }));

/** @type {TableColumn<Result>[]} */
const resultColumns = [
  ["Time", (result) => ifKnown(result.time_us, timeText), "number"],
  ["80% range", rangeText, "number"],
  ["algbw", (result) => ifKnown(result.algbw_GBps, rateText), "number"],
  ["busbw", (result) => ifKnown(result.busbw_GBps, rateText), "number"],
  [
    "busbw over ECMP seeds",
    ({ seeds }) => seeds && `${digits(seeds.worst.busbw_GBps)} to ${rateText(seeds.best.busbw_GBps)}`,
    "number",
  ],
  ["Algorithm", (result) => result.algorithm + (result.what_if ? " (what-if)" : "")],
  ["Protocol", (result) => result.protocol],
  ["Channels", (result) => String(result.channels), "number"],
  ["Bottleneck", (result) => ifKnown(result.bottleneck, limitText)],
  ["Culprit", (result) => result.culprit?.name],
];

/** @type {(collective: string, results: TimedResult[]) => HTMLElement | false} */
const curvesCard = (collective, results) => {
  const pair = curvePair({
    series: [
      {
        name: "predicted",
        style: 1,
        look: "line",
        samples: results.map((result) => ({ ...sampleOf(result), range: rangeOf(result) })),
      },
    ],
    strips: [
      ...choiceStrips(results),
      {
        name: "bottleneck",
        cells: results.map((one) => ({ size: one.size_bytes, label: one.bottleneck.kind })),
      },
    ],
    rangeName: "80% of healthy runs",
    tip: (size) => {
      const result = atSize(results, size, (one) => one.size_bytes) ?? results[0];
      return { title: `${collective}, ${sizeText(size)}`, rows: tipRows(result, resultColumns) };
    },
  });
  return (
    results.length > 1 &&
    card(`${collective} by size`, "A dashed line marks a change of algorithm or protocol.", pair)
  );
};

/** @type {(culprit: Culprit | null | undefined) => Tile[]} */
export const culpritTiles = (culprit) =>
  culprit ? [["Costliest fault", culprit.name, `${timeText(culprit.healthy_time_us)} with no fault`]] : [];

/** @type {(result: Result) => Tile[]} */
const deepEpTiles = ({ collective, moe }) =>
  moe?.deepep_GBps
    ? [
        [
          `${collective} as DeepEP counts it`,
          rateText(moe.deepep_GBps),
          `${moe.copies.toFixed(2)} copies of a token; bus bandwidth counts one for each expert`,
        ],
      ]
    : [];

/** @type {(results: TimedResult[]) => Pick<View, "headline" | "tiles">} */
const summarizeCalls = (results) => {
  const groups = groupBy(results, (result) => result.collective);
  /** @param {TimedResult[]} some */
  const largestOf = (some) => highest(some, (result) => result.size_bytes);
  if (groups.length > 1) {
    const largest = groups.map(([, some]) => largestOf(some));
    const [slowest, fastest] = [-1, 1].map((sign) => highest(largest, (result) => sign * result.busbw_GBps));
    return {
      headline: `At the largest size, predicted bus bandwidth goes from ${rateText(slowest.busbw_GBps)} for ${slowest.collective} to ${rateText(fastest.busbw_GBps)} for ${fastest.collective}`,
      tiles: largest.flatMap((one) => [
        [
          one.collective,
          rateText(one.busbw_GBps),
          `${sizeText(one.size_bytes)} in ${timeText(one.time_us)}; bottleneck: ${one.bottleneck.kind}`,
        ],
        ...deepEpTiles(one),
      ]),
    };
  }
  const largest = largestOf(results);
  const smallest = highest(results, (result) => -result.size_bytes);
  const peak = highest(results, (result) => result.busbw_GBps);
  return {
    headline: `${callText(largest)} is predicted to take ${timeText(largest.time_us)}, at a bus bandwidth of ${rateText(largest.busbw_GBps)}`,
    tiles: [
      [
        results.length > 1 ? "Peak bus bandwidth" : "Bus bandwidth",
        rateText(peak.busbw_GBps),
        `at ${sizeText(peak.size_bytes)}`,
      ],
      [
        results.length > 1 ? "Time of the smallest size" : "Time",
        timeText(smallest.time_us),
        `at ${sizeText(smallest.size_bytes)}`,
      ],
      [
        `Algorithm at ${sizeText(largest.size_bytes)}`,
        largest.algorithm,
        largest.what_if
          ? "a what-if that NCCL does not have"
          : largest.moe
            ? `${largest.moe.kernel} kernels, ${countText(largest.channels, "SM")}`
            : `${largest.protocol}, ${countText(largest.channels, "channel")}`,
      ],
      ...deepEpTiles(largest),
      [`Bottleneck at ${sizeText(largest.size_bytes)}`, largest.bottleneck.kind, largest.bottleneck.name],
    ],
  };
};

/** @type {(run: RunDocument) => View} */
export const callsView = ({ results, culprit }) => {
  const timed = results.filter(isTimed);
  const { headline, tiles } =
    timed.length > 0
      ? summarizeCalls(timed)
      : { headline: "These are NCCL's choices; the calls were not timed", tiles: [] };
  return {
    headline,
    tiles: [...tiles, ...culpritTiles(culprit)],
    cards: groupBy(timed, (result) => result.collective).map(([collective, some]) => curvesCard(collective, some)),
    table: figureTable(results, [
      ["Collective", (one) => one.collective],
      ["Size", (one) => sizeText(one.size_bytes), "number"],
      ...resultColumns,
    ]),
  };
};

/** @type {(startup: Startup) => View} */
export const startupView = (startup) => {
  const phases = Object.entries(startup.phases_us);
  /** @type {TableColumn<[string, number]>[]} */
  const columns = [
    ["Time", ([, us]) => timeText(us), "number"],
    ["Share", ([, us]) => percentText(us / startup.time_us), "number"],
  ];
  const [longest, longestUs] = highest(phases, ([, us]) => us);
  const bars = phases.map((phase) => ({
    label: phase[0],
    value: phase[1],
    text: timeText(phase[1]),
    style: "s1",
    tip: () => ({ title: phase[0], rows: tipRows(phase, columns) }),
  }));
  return {
    headline: `Start-up takes an estimated ${timeText(startup.time_us)}`,
    tiles: [
      [
        "In ncclCommInitRank",
        timeText(startup.init_us),
        `${percentText(startup.init_us / startup.time_us)} of the whole`,
      ],
      ["80% range", rangeText(startup) ?? "", ""],
      ["Longest phase", longest, timeText(longestUs)],
    ],
    cards: [card("Phases", "", barList(bars))],
    table: figureTable(phases, [["Phase", ([name]) => name], ...columns]),
  };
};
