// The page of `sim run`, for one step of a workload.
import { seriesStyles } from "./curves.js";
import { card, legend, swatch } from "./dom.js";
import { laneChart } from "./lanes.js";
import { groupBy, highest, percentText, timeText } from "./numbers.js";
import { callText, choiceText, culpritTiles, limitText, rangeText } from "./run.js";
import { figureTable, ifKnown, tipRows } from "./tables.js";

/** @type {(operation: Operation) => operation is Operation & CollectiveOperation} */
const isCollective = (operation) => "collective" in operation;

/** @type {TableColumn<Operation>[]} */
const operationColumns = [
  ["Stream", (one) => one.stream],
  ["Work", (one) => (isCollective(one) ? callText(one) : "compute")],
  ["Runs", (one) => String(one.runs), "number"],
  ["Alone", (one) => ifKnown(one.alone_us, timeText), "number"],
  ["In the step", (one) => ifKnown(one.in_company_us, timeText), "number"],
  ["Not hidden, all runs", (one) => (isCollective(one) ? ifKnown(one.exposed_us, timeText) : ""), "number"],
  ["Group", (one) => (isCollective(one) ? `${one.group} (${one.communicators} × ${one.ranks})` : "")],
  ["Choice", (one) => (isCollective(one) ? choiceText(one) : "")],
  ["Bottleneck alone", (one) => (isCollective(one) ? ifKnown(one.bottleneck, limitText) : "")],
];

/** @param {TimedWorkload} workload */
function streamsCard({ operations, timeline = [], time_us }) {
  const mostBars = 5000;
  const collectives = operations.filter(isCollective);
  const known = new Map(operations.map((operation) => [operation.name, operation]));
  /** @param {Operation} operation */
  const styleOf = (operation) =>
    isCollective(operation) ? `s${(collectives.indexOf(operation) % seriesStyles) + 1}` : "s0";
  const drawn = [...timeline].sort((a, b) => a.start_us - b.start_us).slice(0, mostBars);
  const bars = drawn.map(({ operation: name, repetition, start_us: start, end_us: end }) => {
    const operation = known.get(name) ?? operations[0];
    /** @type {() => Tip} */
    const tip = () => ({
      title: operation.runs > 1 ? `${name}, run ${repetition.map((count) => count + 1).join(".")}` : name,
      rows: [
        ["Starts at", timeText(start)],
        ["Takes", timeText(end - start)],
        ...tipRows(operation, operationColumns),
      ],
    });
    return { start, end, label: name, style: styleOf(operation), stream: operation.stream, tip };
  });
  const lanes = groupBy(bars, ({ stream }) => stream).map(([label, some]) => ({ label, bars: some }));
  const cut = drawn.length < timeline.length;
  return card(
    "Streams",
    "Communication is hidden where compute runs beside it." +
      (cut ? ` These are the first ${mostBars} of ${timeline.length} runs.` : ""),
    laneChart("The streams of one step", lanes, cut ? highest(bars, ({ end }) => end).end : time_us, 34),
    legend([
      [swatch("s0"), "compute"],
      ...collectives.map((one) => /** @type {[Element, string]} */ ([swatch(styleOf(one)), one.name])),
    ]),
  );
}

/** @type {(workload: Workload | TimedWorkload, culprit: Culprit | null | undefined) => View} */
export const workloadView = (workload, culprit) => {
  const table = figureTable(workload.operations, [["Operation", (one) => one.name], ...operationColumns]);
  if (!("time_us" in workload))
    return { headline: "These are NCCL's choices; the step was not timed", tiles: [], cards: [], table };
  const { time_us: time, exposed_us: exposed, communication_us: communication } = workload;
  const worst = highest(workload.operations, (operation) => operation.exposed_us ?? 0);
  return {
    headline: `A step is predicted to take ${timeText(time)}, and spends ${percentText(exposed / (time || 1))} of that waiting for communication`,
    tiles: [
      [
        "Step",
        timeText(time),
        `${timeText(workload.time_without_sharing_us)} if collectives did not slow each other`,
      ],
      ["80% range", rangeText(workload) ?? "", "of the step"],
      [
        "Compute",
        timeText(workload.compute_us),
        `${percentText(workload.compute_us / (time || 1))} of the step`,
      ],
      [
        "Communication",
        timeText(communication),
        communication > 0 ? `${percentText(1 - exposed / communication)} of it is hidden` : "",
      ],
      ["Not hidden", timeText(exposed), exposed > 0 ? `mostly in ${worst.name}` : ""],
      ...culpritTiles(culprit),
    ],
    cards: [streamsCard(workload)],
    table,
  };
};
