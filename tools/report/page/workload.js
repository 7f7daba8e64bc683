// The page of `sim run`, for a workload.
import { card, html, withCode } from "./dom.js";
import { changeText, countText, highest, percentText, sentence, timeText } from "./numbers.js";
import { callText, choiceText, culpritTiles, limitText, rangeText } from "./run.js";
import { criticalCard, lateRank, sharesCard } from "./shares.js";
import { timelinesCard } from "./steps.js";
import { figureTable, ifKnown } from "./tables.js";

/** @type {(operation: Operation) => operation is Operation & CollectiveOperation} */
const isCollective = (operation) => "collective" in operation;
/** @param {number | undefined} us */
const someTime = (us) => (us ? timeText(us) : "");

/** @type {TableColumn<Operation>[]} */
const callColumns = [
  ["Group", (one) => (isCollective(one) ? `${one.group} (${one.communicators} × ${one.ranks})` : "")],
  ["Choice", (one) => (isCollective(one) ? choiceText(one) : "")],
  ["Bottleneck alone", (one) => (isCollective(one) ? ifKnown(one.bottleneck, limitText) : "")],
];

/** @type {TableColumn<Operation>} */
const workColumn = ["Work", (one) => (isCollective(one) ? callText(one) : one.work)];

/** @type {(steps: number) => TableColumn<Operation>[]} */
const operationColumns = (steps) => [
  ["Stream", (one) => one.stream],
  [steps > 1 ? `Runs in ${steps} steps` : "Runs", (one) => String(one.runs), "number"],
  ["Alone", (one) => ifKnown(one.alone_us, timeText), "number"],
  ["In the step", (one) => ifKnown(one.in_company_us, timeText), "number"],
  ["Not hidden, a step", (one) => someTime(one.exposed_us), "number"],
  ["Waiting, a step", (one) => someTime(one.waiting_us), "number"],
  ...callColumns,
];

/** @type {(recorded: {assumptions: string[]} | undefined) => HTMLElement | false} */
export const assumedCard = (recorded) =>
  !!recorded?.assumptions.length &&
  card(
    "What was assumed",
    "",
    html(
      "ul",
      { class: "remarks" },
      recorded.assumptions.map((text) => html("li", {}, withCode(sentence(text)))),
    ),
  );

/** @param {TimedWorkload} workload */
const findingOf = (workload) => {
  const { time_us: time, exposed_us, waiting_us, idle_us, recorded } = workload;
  const late = lateRank(workload);
  /** @type {[number, string][]} */
  const losses = [
    [exposed_us, "communication that is not hidden takes"],
    [waiting_us, `waiting for ${late === undefined ? "other ranks" : `rank ${late}`} takes`],
    [idle_us, "the GPU is idle for"],
  ];
  const [loss, what] = highest(losses, ([us]) => us);
  const beside = recorded ? ` (${timeText(recorded.time_us)} recorded)` : "";
  const finding = loss > time / 1000 ? `${what} ${percentText(loss / time)} of it` : "compute takes all of it";
  return `A step is predicted to take ${timeText(time)}${beside}, and ${finding}`;
};

/** @type {(workload: TimedWorkload) => string[]} */
const aboutRecording = ({ recorded, time_high_us: high }) => {
  if (!recorded) return [];
  const source = `Replayed from traces of ${countText(recorded.steps, "step")} on ${countText(recorded.ranks.length, "rank")}.`;
  if (recorded.resized) return [`${source} The recorded job had another size.`];
  return high !== undefined && recorded.time_us > high
    ? [`${source} The recorded step is slower than expected. If it ran on this cluster with these settings, sim check says why.`]
    : [source];
};

/** @type {(workload: TimedWorkload) => Tile[]} */
const stepTiles = (workload) => {
  const { time_us: time, exposed_us: exposed, communication_us: communication, recorded } = workload;
  const worst = highest(workload.operations, (operation) => operation.exposed_us ?? 0);
  /** @type {(label: string, part: keyof Shares, note?: string) => Tile[]} */
  const partTile = (label, part, note = `${percentText(workload[part] / (time || 1))} of the step`) =>
    (part === "waiting_us" || part === "idle_us") && Math.max(workload[part], recorded?.[part] ?? 0) <= time / 1000
      ? []
      : [[label, timeText(workload[part]), recorded ? `${timeText(recorded[part])} recorded` : note]];
  const unshared = workload.time_without_sharing_us;
  const range = rangeText(workload);
  return [
    ["Predicted step", timeText(time), range ? `80% range: ${range.replaceAll(" ", "\u00a0")}` : ""],
    .../** @type {Tile[]} */ ([
      recorded && [
        "Recorded step",
        timeText(recorded.time_us),
        `prediction: ${changeText(time / (recorded.time_us || 1))}`,
      ],
      !recorded && unshared < 0.995 * time && ["Without sharing", timeText(unshared), "if calls did not slow each other"],
    ]).filter(Boolean),
    ...partTile("Compute", "compute_us"),
    ...(recorded
      ? []
      : partTile(
          "Communication",
          "communication_us",
          communication > 0 ? `${percentText(1 - exposed / communication)} of it is hidden` : "",
        )),
    ...partTile(recorded ? "Calls not hidden" : "Not hidden", "exposed_us", exposed > 0 ? `mostly in ${worst.name}` : ""),
    ...partTile("Waiting for ranks", "waiting_us"),
    ...partTile("Idle", "idle_us"),
  ];
};

/** @type {(workload: Workload | TimedWorkload, culprit: Culprit | null | undefined) => View} */
export const workloadView = (workload, culprit) => {
  const { operations, recorded } = workload;
  // A trace's operations are named for their work.
  const work = recorded ? [] : [workColumn];
  const table = figureTable(operations, [
    ["Operation", (one) => one.name],
    ...work,
    ...operationColumns(recorded?.steps ?? 1),
  ]);
  if (!("time_us" in workload)) {
    const headline = "These are NCCL's choices; the step was not timed";
    return { headline, tiles: [], cards: [assumedCard(recorded)], table };
  }
  return {
    headline: findingOf(workload),
    about: aboutRecording(workload),
    tiles: [...stepTiles(workload), ...culpritTiles(culprit)],
    cards: [
      timelinesCard(workload, [...work, ...callColumns]),
      sharesCard(workload),
      criticalCard(workload),
      assumedCard(recorded),
    ],
    table,
  };
};
