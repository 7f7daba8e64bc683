// Links coloured by their load, and the boxes that they join.
import { caption, legend, shorten, svg, swatch, textWidth } from "./dom.js";
import { percentText, rateText, sizeText } from "./numbers.js";
import { withTip } from "./tips.js";

/**
 * @typedef {object} Wire One link, both ways.
 * @property {string} title
 * @property {string} about
 * @property {[Load | undefined, Load | undefined]} loads From `a` to `b`, and back.
 * @property {string} idle What to say if it has none.
 * @property {number} [health]
 *
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

const loadSteps = 5;

/** @param {number | undefined} busy */
export const loadStyle = (busy) =>
  busy === undefined ? "idle" : `load${Math.min(Math.floor(busy * loadSteps), loadSteps - 1)}`;

/**
 * The busier way.
 * @param {Wire} wire
 */
export const busyOf = ({ loads: [there, back] }) =>
  there || back ? Math.max(there?.busy ?? 0, back?.busy ?? 0) : undefined;

/** @type {(load: Load | undefined) => TipRow[]} */
export const loadRows = (load) =>
  load
    ? [
        [load.name, `${percentText(load.busy)} busy`],
        ["", `${sizeText(load.bytes)} a call; ${rateText(load.GBps)} of ${rateText(load.capacity_GBps)}`],
      ]
    : [];

/** @type {(wire: Wire) => Tip} */
const wireTip = (wire) => {
  const { title, about, loads, idle, health = 1 } = wire;
  return {
    title,
    rows: [
      ["Link", about],
      health < 1 && ["Fault", health > 0 ? `${percentText(health)} of its rate is left` : "down"],
      ...loads.flatMap(loadRows),
      !!idle && busyOf(wire) === undefined && ["Load", idle],
    ],
  };
};

/** @type {(wire: Wire, reach: string, ...strokes: (SVGElement | false)[]) => SVGElement} */
const wireMark = (wire, reach, ...strokes) =>
  withTip(
    svg(
      "g",
      { class: (wire.health ?? 1) < 1 ? "wire faulty" : "wire" },
      svg("path", { d: reach, class: "reach" }),
      strokes,
    ),
    () => wireTip(wire),
  );

/**
 * One line along a path, for the busier way.
 * @type {(wire: Wire, path: string) => SVGElement}
 */
export const plainWire = (wire, path) =>
  wireMark(
    wire,
    path,
    svg("path", { d: path, class: "casing" }),
    svg("path", { d: path, class: `stroke ${loadStyle(busyOf(wire))}` }),
  );

/**
 * An arrow for each way that is used, between the heights of `a` and `b`.
 * @type {(wire: Wire, x: number, a: number, b: number, labelled: boolean) => SVGElement}
 */
export const uprightWire = (wire, x, a, b, labelled) => {
  const busy = busyOf(wire);
  if (busy === undefined) return plainWire(wire, `M${x},${a}V${b}`);
  const arrows = wire.loads.flatMap((load, way) => {
    const [from, to] = way === 0 ? [a, b] : [b, a];
    const [at, head] = [x + (to < from ? -4 : 4), Math.sign(to - from) * 7];
    const style = loadStyle(load?.busy);
    return [
      svg("path", { d: `M${at},${from}V${load ? to - head : to}`, class: `stroke ${style}` }),
      !!load && svg("path", { d: `M${at},${to}l-4,${-head}h8z`, class: `head ${style}` }),
    ];
  });
  const label = labelled && caption(x + 10, Math.max(a, b) - 13, percentText(busy), "start", "small");
  return wireMark(wire, `M${x},${a}V${b}`, ...arrows, label);
};

/** @type {(box: Box, style: string, name: string, tip: Tip) => SVGElement} */
export const partBox = (box, style, name, tip) => {
  // Parts are numbered, so where a name is too long its number tells most.
  const label =
    textWidth(name) <= box.width - 3
      ? name
      : shorten(name.match(/^\D{1,8}(\d+)$/)?.[1] ?? name, box.width - 3);
  const text = caption(box.x + box.width / 2, box.y + box.height / 2 + 4, label, "middle", "ink");
  return withTip(svg("g", { class: `part ${style}` }, svg("rect", { ...box, rx: 5 }), text), () => tip);
};

/** @type {(system: SystemDetail, machine: Machine, id: number, call: RecordedCall | undefined) => Wire} */
export const machineWire = (system, machine, id, call) => {
  const { devices, links } = system.types[machine.type];
  const { a, b, about, health } = links[id];
  const loads = /** @type {Wire["loads"]} */ (
    [">", "<"].map((way) => call?.loads[`${machine.number}:${id}${way}`])
  );
  const idle =
    !call || links[id].kind === "internal"
      ? ""
      : hasLoads(machine, call)
        ? "none"
        : "not simulated, as similar nodes were";
  return { title: `${devices[a].name} and ${devices[b].name}`, about, health, loads, idle };
};

/** @type {(machine: Machine, call: RecordedCall) => boolean} */
export const hasLoads = (machine, call) =>
  !call.links_note || Object.keys(call.loads).some((place) => place.startsWith(`${machine.number}:`));

/** @param {boolean} faults Whether any link has one. */
export function loadLegend(faults = false) {
  const width = 100 / loadSteps;
  /** @type {[Element, string][]} */
  const steps = Array.from({ length: loadSteps }, (_, step) => [
    swatch(`load${step}`),
    `${step * width}–${(step + 1) * width}%`,
  ]);
  if (faults) steps.push([swatch("fault"), "has a fault"]);
  return legend([[null, "Time that a link is busy:"], [swatch("idle"), "none"], ...steps]);
}
