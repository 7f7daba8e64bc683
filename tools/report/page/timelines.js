// A workload's recorded and predicted tasks on one axis of time, rank by rank.
import { caption, drawing, shorten, svg, textWidth } from "./dom.js";
import { extent, groupBy, linearScale } from "./numbers.js";
import { navigable, withTip } from "./tips.js";

/**
 * @typedef {object} Side The recording or the prediction, as it is drawn.
 * @property {string} name
 * @property {Task[]} tasks
 * @property {number} zero The time of its own that lies at 0 on the axis.
 * @property {number[]} stepEnds
 */

/**
 * @typedef {object} Scene
 * @property {Side[]} sides
 * @property {{rank: number, title: string}[]} ranks
 * @property {[number, number]} range
 * @property {number | undefined} step The tasks of any other are faint.
 * @property {(stream: string) => string} streamText
 * @property {(task: Task) => string} styleOf
 * @property {(task: Task, side: Side) => Tip} tipOf
 */

/**
 * With the unit of the whole range, and as many decimals as tell neighbours apart.
 * @type {(us: number, range: [number, number], spacing: number) => string}
 */
export const instantText = (us, [from, to], spacing) => {
  const reach = Math.max(-from, to);
  /** @type {[number, string]} */
  const [scale, unit] = reach >= 2e6 ? [1e6, "s"] : reach >= 2e3 ? [1e3, "ms"] : [1, "µs"];
  const decimals = Math.min(Math.max(Math.ceil(-Math.log10(spacing / scale) - 1e-6), 0), 9);
  return `${(us / scale).toFixed(decimals).replace(/^-(?=[0.]*$)/, "").replace("-", "−")} ${unit}`;
};

const hatching = () =>
  svg(
    "pattern",
    { id: "hatch", width: 5, height: 5, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    svg("rect", { width: 5, height: 5, class: "hatch-ground" }),
    svg("rect", { width: 1.5, height: 5, class: "hatch-line" }),
  );

/** @type {(scene: Scene, side: Side, task: Task, x: (us: number) => number, y: number, height: number) => Element[]} */
const drawTask = (scene, side, task, x, y, height) => {
  const [start, end] = [task.start_us - side.zero, task.end_us - side.zero];
  if (end < scene.range[0] || start > scene.range[1]) return [];
  const [left, working, right] = [start, start + task.waiting_us, end].map(x);
  const style = scene.styleOf(task) + (scene.step === undefined || task.step === scene.step ? "" : " elsewhen");
  // A short call must stay visible, but many short runs of compute must not pass for a busy GPU.
  const least = style.includes("compute") ? 0.15 : 1.2;
  const length = right - working;
  const width = Math.max(length > 6 ? length - 0.7 : length, least);
  const tip = () => scene.tipOf(task, side);
  const marks = [];
  if (working - left > 1) {
    const box = { x: left + 0.5, y: y + 0.5, width: working - left - 0.5, height: height - 1 };
    marks.push(withTip(svg("rect", { ...box, class: `spin ${style}` }), tip));
  }
  if (length > 0 || marks.length === 0)
    marks.push(withTip(svg("rect", { x: working, y, width, height, class: `span ${style}` }), tip));
  const label = task.operation.replace(/^compute on stream \d+$/, "");
  if (label && height >= 12 && length > 20 && textWidth(label) < length - 6)
    marks.push(caption(working + length / 2, y + height / 2 + 4, label, "middle", "on-colour"));
  return marks;
};

/**
 * Dragging across the plot picks a range.
 * @type {(plot: SVGSVGElement, left: number, right: number, height: number, pick: (from: number, to: number) => void) => void}
 */
const watchDrags = (plot, left, right, height, pick) => {
  const shade = svg("rect", { class: "picked", height });
  /** @type {(event: PointerEvent) => number} */
  const place = (event) => Math.min(Math.max(event.clientX - plot.getBoundingClientRect().left, left), right);
  plot.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const drag = new AbortController();
    /** @type {(type: "pointermove" | "pointerup" | "pointercancel", act: (from: number, to: number) => void) => void} */
    const on = (type, act) =>
      addEventListener(type, (event) => act(...extent([place(down), place(event)])), { signal: drag.signal });
    const stop = () => {
      drag.abort();
      shade.remove();
    };
    on("pointermove", (from, to) => {
      shade.setAttribute("x", String(from));
      shade.setAttribute("width", String(to - from));
      plot.append(shade);
    });
    on("pointercancel", stop);
    on("pointerup", (from, to) => {
      stop();
      if (to - from > 4) pick((from - left) / (right - left), (to - left) / (right - left));
    });
  });
};

/**
 * `pick` is given shares of the range.
 * @type {(scene: Scene, width: number, pick: (from: number, to: number) => void) => Element}
 */
export const drawTimelines = (scene, width, pick) => {
  const { sides, ranks, range } = scene;
  const bands = ranks.map(({ rank }) =>
    sides.map((side) =>
      groupBy(
        side.tasks.filter((task) => task.rank === rank),
        (task) => task.stream,
      ).sort(([a], [b]) => (/^\d+$/.test(a + b) ? Number(a) - Number(b) : 0)),
    ),
  );
  const lanes = bands.flat(2);
  const pitch = lanes.length <= 8 ? 28 : lanes.length <= 24 ? 18 : 12;
  const isNarrow = width < 560;
  /** @param {string} stream */
  const laneText = (stream) => (isNarrow ? stream : scene.streamText(stream));
  const sideRoom = sides.length > 1 ? 64 : 0;
  const laneRoom = Math.min(extent([0, ...lanes.map(([stream]) => textWidth(laneText(stream)))])[1], width / 4);
  const [left, right] = [Math.ceil(sideRoom + laneRoom + 10), width - 1];
  /** @param {number} us */
  const x = (us) => left + Math.min(Math.max((us - range[0]) / (range[1] - range[0]), 0), 1) * (right - left);

  const top = 20;
  let y = top;
  /** @type {Element[][]} */
  const [behind, tasks, inFront] = [[], [], []];
  ranks.forEach(({ title }, place) => {
    inFront.push(caption(0, (y += 20) - 6, title, "start", "ink strong"));
    sides.forEach((side, which) => {
      const streams = bands[place][which];
      const height = Math.max(streams.length, 1) * pitch + 2;
      if (sides.length > 1) {
        if (which === 0) behind.push(svg("rect", { y, width, height, rx: 3, class: "strip" }));
        inFront.push(caption(4, y + pitch / 2 + 5, side.name, "start", "ink"));
      }
      streams.forEach(([stream, some], row) => {
        const lane = y + 1 + row * pitch;
        const name = shorten(laneText(stream), laneRoom);
        inFront.push(caption(left - 6, lane + pitch / 2 + 4, name, "end", pitch < 14 ? "small" : undefined));
        for (const task of some) tasks.push(...drawTask(scene, side, task, x, lane + 1, pitch - 2));
      });
      for (const end of side.stepEnds.map((us) => us - side.zero)) {
        if (end >= range[0] && end <= range[1])
          inFront.push(svg("path", { d: `M${x(end)},${y}v${height}`, class: "step-end" }));
      }
      y += height;
    });
  });

  const [, spacing] = linearScale(range[1] - range[0], left, right, 85).ticks;
  for (let count = Math.ceil(range[0] / spacing); count * spacing <= range[1]; ++count) {
    const [at, text] = [x(count * spacing), instantText(count * spacing, range, spacing)];
    const anchor = at + textWidth(text) / 2 > width ? "end" : "middle";
    behind.push(svg("path", { d: `M${at},${top - 4}V${y + 4}`, class: count === 0 ? "axis" : "grid" }));
    inFront.push(caption(at, 11, text, anchor), caption(at, y + 17, text, anchor));
  }
  const plot = drawing(width, y + 22, "The streams of each rank", hatching(), behind, tasks, inFront);
  plot.classList.add("timelines");
  watchDrags(plot, left, right, y + 4, pick);
  return navigable(plot);
};
