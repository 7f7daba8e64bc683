// The card of a workload's timelines, with its choice of step, ranks and range.
import { seriesStyles } from "./curves.js";
import { card, fitted, html, legend, swatch } from "./dom.js";
import { countText, extent, groupBy, highest, timeText } from "./numbers.js";
import { tipRows } from "./tables.js";
import { drawTimelines, instantText } from "./timelines.js";

/** @typedef {import("./timelines.js").Side} Side */

/**
 * A trace has an operation for each size of a call, so its colours go by the kind of call.
 * @type {(workload: TimedWorkload) => {styleOf: (operation: Operation) => string, keys: [Element, string][]}}
 */
export const operationColours = ({ operations, recorded }) => {
  /** @param {Operation} one */
  const nameOf = (one) => (!recorded ? one.name : one.work === "recorded" ? "call as recorded" : one.work);
  const [computes, calls] = [true, false].map((wanted) => [
    ...new Set(operations.filter(({ work }) => (work === "compute") === wanted).map(nameOf)),
  ]);
  const styles = new Map(computes.map((name, i) => [name, i % 2 === 0 ? "compute s0" : "compute pale"]));
  calls.forEach((name, i) => styles.set(name, `s${(i % seriesStyles) + 1}`));
  return {
    styleOf: (operation) => styles.get(nameOf(operation)) ?? "s0",
    keys: groupBy([...styles], ([, style]) => style).map(([style, some]) => [
      swatch(style),
      some.slice(0, 4).map(([name]) => name).join(", ") + (some.length > 4 ? ", …" : ""),
    ]),
  };
};

/** @type {(label: string, options: string[], first: number, choose: (index: number) => void) => HTMLElement | false} */
const menuOf = (label, options, first, choose) => {
  const menu = html(
    "select",
    {},
    options.map((option) => html("option", {}, option)),
  );
  menu.selectedIndex = first;
  menu.addEventListener("change", () => choose(menu.selectedIndex));
  return options.length > 1 && html("label", { class: "chooser" }, label, menu);
};

/**
 * The first has as many as fill a tall screen.
 * @type {(workload: TimedWorkload) => [label: string, ranks: number[]][]}
 */
const rankChoices = ({ timeline, recorded }) => {
  const mostLanes = 64;
  const ranks = [...new Set(timeline.map(({ rank }) => rank))];
  const lanes = new Set(timeline.map(({ rank, stream }) => `${rank} ${stream}`)).size * (recorded ? 2 : 1);
  const size = Math.ceil(ranks.length / Math.ceil(lanes / mostLanes));
  const pages = size > 1 ? groupBy(ranks, (rank) => Math.floor(ranks.indexOf(rank) / size)) : [];
  return [...pages.map(([, some]) => some).filter((some) => some.length > 1), ...ranks.map((rank) => [rank])].map(
    (some) => [some.length > 1 ? `${some[0]} to ${some.at(-1)}` : `${some[0]} alone`, some],
  );
};

/** @type {(side: Steps, step: number) => number} */
const startOfStep = (side, step) => side.step_ends_us[step - 1] ?? 0;
/** @type {(side: Steps, step: number) => number} */
const lengthOfStep = (side, step) => side.step_ends_us[step] - startOfStep(side, step);

/** @param {TimedWorkload} workload */
const noteOnTimelines = ({ timeline, ranks, steps, step_ends_us: ends, tasks_left_out: leftOut }) => {
  const drawn = new Set(timeline.map(({ rank }) => rank)).size;
  return [
    "Communication is hidden where compute runs beside it. Drag across the plot to zoom in.",
    ends.length > 1 && "For a single step, 0 is where the one before it ends, and other steps are faint.",
    timeline.some((task) => task.start_us < 0) && "Work before 0 was launched ahead of the step.",
    drawn < ranks.length && `Only ${drawn} of ${countText(ranks.length, "rank")} are drawn.`,
    ends.length < steps && `Only the first ${ends.length} of ${steps} steps ${ends.length > 1 ? "are" : "is"} drawn.`,
    leftOut > 0 && `Left out are ${countText(leftOut, "short run")} of operations, so a gap need not be idle time.`,
  ]
    .filter(Boolean)
    .join(" ");
};

/** @type {(workload: TimedWorkload, columns: TableColumn<Operation>[]) => HTMLElement | false} */
export const timelinesCard = (workload, columns) => {
  const { recorded, timeline, step_ends_us: ends } = workload;
  if (timeline.length === 0) return false;
  const known = new Map(workload.operations.map((operation) => [operation.name, operation]));
  /** @param {Task} task */
  const operationOf = (task) => known.get(task.operation) ?? workload.operations[0];
  const colours = operationColours(workload);
  /** @type {Steps[]} */
  const sources = recorded ? [recorded, workload] : [workload];
  const choices = rankChoices(workload);
  const steps = ends.map((_, i) => i);

  /** @param {number} i */
  const offMean = (i) => sources.reduce((sum, one) => sum + Math.abs(lengthOfStep(one, i) - one.time_us), 0);
  /** @type {number | undefined} At first the one that is most like the mean, and none for all. */
  let step = steps.length > 1 ? highest(steps, (i) => -offMean(i)) : undefined;
  let ranks = choices[0][1];
  /** @param {Steps} source */
  const zeroOf = (source) => (step === undefined ? 0 : startOfStep(source, step));
  /** @type {(times: (source: Steps) => number[]) => [number, number]} */
  const rangeOfTimes = (times) => extent([0, 1, ...sources.flatMap((one) => times(one).map((us) => us - zeroOf(one)))]);
  const wholeRange = () => rangeOfTimes((one) => [...one.timeline.map((task) => task.start_us), ...one.step_ends_us]);
  const homeRange = () =>
    step === undefined
      ? wholeRange()
      : rangeOfTimes((one) => [
          ...one.timeline.filter((task) => task.step === step).map((task) => task.start_us),
          one.step_ends_us[step ?? 0],
        ]);
  let range = homeRange();

  /** @type {(task: Task, side: Side) => Tip} */
  const tipOf = (task, side) => {
    const place = side.tasks.indexOf(task);
    const { operation: name, repetition } = task;
    /** @type {(label: string, part: (task: Task) => number) => (TipRow | false)[]} */
    const onEachSide = (label, part) =>
      sources.map(({ timeline: tasks }, i) => [
        recorded ? `${label}, ${i === 0 ? "recorded" : "predicted"}` : label,
        timeText(part(tasks[place])),
      ]);
    const waits = sources.some((one) => one.timeline[place].waiting_us > 0);
    const start = task.start_us - side.zero;
    return {
      title: repetition.length > 0 ? `${name}, run ${repetition.map((count) => count + 1).join(".")}` : name,
      rows: [
        ["Starts at", instantText(start, [start, start], Math.max(Math.abs(start) / 1e4, 0.1))],
        ...(waits ? onEachSide("Waits", (one) => one.waiting_us) : []),
        ...onEachSide("Works", (one) => Math.max(one.end_us - one.start_us - one.waiting_us, 0)),
        ["Where", `rank ${task.rank}, stream ${task.stream}${workload.steps > 1 ? `, step ${task.step + 1}` : ""}`],
        ...tipRows(operationOf(task), columns),
      ],
    };
  };
  /** @param {number} rank */
  const titleOf = (rank) => {
    const count = workload.ranks.find((one) => one.rank === rank)?.stands_for ?? 1;
    return count > 1 ? `Rank ${rank}, which stands for ${count} ranks` : `Rank ${rank}`;
  };

  let width = 0;
  /** @type {() => Element} */
  const draw = () =>
    drawTimelines(
      {
        sides: sources.map((source) => ({
          name: source === recorded ? "recorded" : "predicted",
          tasks: source.timeline,
          zero: zeroOf(source),
          stepEnds: recorded ? source.step_ends_us : [],
        })),
        ranks: ranks.map((rank) => ({ rank, title: titleOf(rank) })),
        range,
        step,
        streamText: (stream) => (recorded ? `stream ${stream}` : stream),
        styleOf: (task) => colours.styleOf(operationOf(task)),
        tipOf,
      },
      width,
      zoomTo,
    );
  const frame = fitted((room) => {
    width = room;
    return draw();
  });
  const redraw = () => frame.replaceChildren(draw());
  /** @type {(from: number, to: number) => void} Shares of the present range. */
  const zoomTo = (from, to) => {
    const [first, last] = wholeRange();
    const length = Math.min(Math.max((to - from) * (range[1] - range[0]), 1), last - first);
    const middle = range[0] + ((from + to) / 2) * (range[1] - range[0]);
    const start = Math.min(Math.max(middle - length / 2, first), last - length);
    range = [start, start + length];
    redraw();
  };
  const goHome = () => {
    range = homeRange();
    redraw();
  };
  /** @type {(text: string, label: string, act: () => void) => HTMLElement} */
  const button = (text, label, act) => {
    const element = html("button", { type: "button", title: label, "aria-label": label }, text);
    element.addEventListener("click", act);
    return element;
  };
  /** @param {number} i */
  const stepText = (i) => `${i + 1}: ${sources.map((one) => timeText(lengthOfStep(one, i))).join(" recorded, ")} predicted`;

  /** @type {[Element, string][]} */
  const keys = [...colours.keys];
  if (sources.some((one) => one.timeline.some((task) => task.waiting_us > 0)))
    keys.push([swatch("waiting"), "waiting for other ranks"]);
  if (recorded) keys.push([swatch("step-end"), "end of a step"]);
  return card(
    recorded ? "Recorded and predicted timelines" : "Timelines",
    noteOnTimelines(workload),
    html(
      "div",
      { class: "controls" },
      step !== undefined &&
        menuOf("Step", [...steps.map(stepText), "all"], step, (i) => {
          step = steps[i];
          goHome();
        }),
      menuOf(
        "Ranks",
        choices.map(([label]) => label),
        0,
        (i) => {
          ranks = choices[i][1];
          redraw();
        },
      ),
      html(
        "div",
        { class: "zoom", role: "group", "aria-label": "Range of time" },
        button("‹", "Earlier", () => zoomTo(-0.5, 0.5)),
        button("−", "Zoom out", () => zoomTo(-1, 2)),
        button("+", "Zoom in", () => zoomTo(1 / 3, 2 / 3)),
        button("›", "Later", () => zoomTo(0.5, 1.5)),
        button("reset", "Reset the zoom", goHome),
      ),
    ),
    legend(keys),
    frame,
  );
};
