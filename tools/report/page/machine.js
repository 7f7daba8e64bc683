// Draws one host, and the hosts of an NVLink domain.
import { caption, drawing, svg } from "./dom.js";
import { extent, groupBy } from "./numbers.js";
import { navigable } from "./tips.js";
import { machineWire, partBox, plainWire, uprightWire } from "./wires.js";

/** @typedef {import("./wires.js").Box} Box */

const boxHeight = 26;
const tierPitch = 64;
const trackPitch = 9;

/** @param {Box} box */
const middleOf = (box) => box.x + box.width / 2;
/** @param {Box} box */
const bottomOf = (box) => box.y + box.height;

/**
 * The devices of each host, without the switch that they share.
 * @param {MachineType} type
 */
export const hostsOf = ({ devices }) =>
  groupBy(
    [...devices.keys()].filter((id) => devices[id].kind !== "nvswitch"),
    (id) => devices[id].host,
  ).map(([, ids]) => ids);

/** @type {(type: MachineType, machine: Machine, id: number, box: Box, label?: string) => SVGElement} */
const deviceBox = ({ devices }, machine, id, box, label = devices[id].name) => {
  const { name, kind, about } = devices[id];
  const unused = kind === "gpu" && !machine.gpus.includes(id);
  return partBox(box, unused ? "unused" : kind, label, {
    title: name,
    rows: [["Part", about], unused && ["Job", "not in it"]],
  });
};

/**
 * In a domain, names start with their host's.
 * @param {string} name
 */
const splitName = (name) => [
  name.slice(0, Math.max(name.indexOf("/"), 0)),
  name.slice(name.indexOf("/") + 1),
];

/** @type {(type: MachineType, ids: number[]) => string} */
export const hostName = ({ devices }, ids) =>
  splitName(devices[ids[0]].name)[0] || `host${devices[ids[0]].host}`;

/**
 * Lays a host out with each part as wide as all that hangs from it, so that no links of the tree cross.
 * @param {MachineType} type
 * @param {number[]} roots
 * @param {number} room
 
 */
function layOutHost({ devices }, roots, room) {
  /** @type {(id: number) => number[]} */
  const leavesOf = (id) => (devices[id].children.length > 0 ? devices[id].children.flatMap(leavesOf) : [id]);
  /** @type {(id: number) => number} */
  const switchesBelow = (id) =>
    Math.max(
      0,
      ...devices[id].children.map((child) => switchesBelow(child) + Number(devices[child].kind === "switch")),
    );
  const leaves = roots.flatMap(leavesOf);
  /** @param {number} id */
  const weightOf = (id) => (devices[id].kind === "port" && leaves.length > 24 ? 0.42 : 1);
  const [rootGap, weight] = [14, leaves.reduce((sum, id) => sum + weightOf(id), 0)];
  const unit = Math.min(Math.max((room - 2 - rootGap * (roots.length - 1)) / weight, 40), 130);
  const endTier = 1 + Math.max(...roots.map(switchesBelow));
  /** @type {Map<number, Box>} */
  const boxes = new Map();
  let x = 1;
  /** @type {(id: number, depth: number) => void} */
  const place = (id, depth) => {
    const { kind, children } = devices[id];
    const tier = kind === "port" ? endTier + 1 : kind === "gpu" || kind === "nic" ? endTier : depth;
    const box = { x, y: tier * tierPitch, width: 0, height: boxHeight };
    boxes.set(id, box);
    for (const child of children) place(child, depth + 1);
    if (children.length === 0) x += unit * weightOf(id);
    box.width = x - box.x - (unit > 56 ? 7 : 3);
  };
  for (const root of roots) {
    place(root, 0);
    x += rootGap;
  }
  return { boxes, width: x - rootGap, unit };
}

/**
 * A link between parts of one tier runs along a track of its own, the shortest nearest.
 * @param {Link[]} links
 * @param {Map<number, Box>} boxes
 */
function layOutBrackets(links, boxes) {
  /** @param {number} id */
  const boxOf = (id) => /** @type {Box} */ (boxes.get(id));
  const level = links.filter(({ a, b }) => boxes.has(a) && boxes.get(a)?.y === boxes.get(b)?.y);
  /** @type {(link: Link, id: number) => number} */
  const reachFrom = ({ a, b }, id) => boxOf(a === id ? b : a).x - boxOf(id).x;
  /** @type {(link: Link, id: number) => number} */
  const endOf = (link, id) => {
    // The shortest links leave from the corners, so that those of one part do not cross.
    const own = level
      .filter(({ a, b }) => a === id || b === id)
      .sort((one, other) => 1 / reachFrom(one, id) - 1 / reachFrom(other, id));
    return boxOf(id).x + (boxOf(id).width * (own.indexOf(link) + 1)) / (own.length + 1);
  };
  const spans = level.map((link) => ({
    link,
    ends: extent([endOf(link, link.a), endOf(link, link.b)]),
    track: -1,
  }));
  spans.sort((one, other) => one.ends[1] - one.ends[0] - (other.ends[1] - other.ends[0]));
  for (const span of spans) {
    const beside = spans.filter(
      ({ link, ends }) => link.kind === span.link.kind && ends[0] < span.ends[1] && span.ends[0] < ends[1],
    );
    const taken = new Set(beside.map(({ track }) => track));
    while (taken.has(span.track)) ++span.track;
  }
  return { tracks: new Map(spans.map(({ link, track }) => [link, track])), endOf };
}

/** @type {(from: number, to: number, y: number, level: number) => string} */
const bracket = (from, to, y, level) => {
  const [dx, dy] = [Math.sign(to - from) * 6, Math.sign(level - y) * 6];
  return `M${from},${y}V${level - dy}q0,${dy} ${dx},${dy}H${to - dx}q${dx},0 ${dx},${-dy}V${y}`;
};

/** @type {(system: SystemDetail, machine: Machine, ids: number[], call: RecordedCall | undefined, room: number) => SVGElement} */
export const drawHost = (system, machine, ids, call, room) => {
  const type = system.types[machine.type];
  const { devices, links } = type;
  const roots = ids.filter((id) => devices[id].kind === "cpu");
  const { boxes, width, unit } = layOutHost(type, roots, room);
  const { tracks, endOf } = layOutBrackets(links, boxes);
  const overhead = [...tracks]
    .filter(([link]) => devices[link.a].kind === "cpu")
    .map(([, track]) => 14 + track * trackPitch);
  for (const box of boxes.values()) box.y += Math.max(1, ...overhead);
  const floor = extent([...boxes.values()].map(bottomOf))[1];
  const hub = devices.findIndex(({ kind }) => kind === "nvswitch");
  if (hub >= 0)
    boxes.set(hub, { x: 1, y: floor + tierPitch - boxHeight, width: width - 5, height: boxHeight });
  let height = extent([...boxes.values()].map(bottomOf))[1];
  const shortNames = hostsOf(type).length > 1;

  const wires = links.map((link, id) => {
    const [a, b] = [boxes.get(link.a), boxes.get(link.b)];
    if (!a || !b) return false;
    const wire = machineWire(system, machine, id, call);
    if (a.y !== b.y) {
      // A GPU may have both PCIe and C2C to its CPU.
      const twin = links.findIndex((other) => other !== link && other.a === link.a && other.b === link.b);
      const x =
        middleOf(link.a === hub ? b : a) + (twin < 0 ? 0 : (twin < id ? 1 : -1) * Math.min(a.width / 4, 20));
      const labelled = unit > 56 && a.width > 40;
      return a.y > b.y
        ? uprightWire(wire, x, a.y, bottomOf(b), labelled)
        : uprightWire(wire, x, bottomOf(a), b.y, labelled);
    }
    const [below, track] = [link.kind === "nvlink", tracks.get(link) ?? 0];
    const [y, level] = below
      ? [bottomOf(a), floor + 14 + track * trackPitch]
      : [a.y, a.y - 10 - track * trackPitch];
    height = Math.max(height, level + 2);
    return plainWire(wire, bracket(endOf(link, link.a), endOf(link, link.b), y, level));
  });
  const parts = [...boxes].map(([id, box]) =>
    deviceBox(type, machine, id, box, shortNames ? splitName(devices[id].name)[1] : undefined),
  );
  return navigable(drawing(width, height + 3, "The parts of one host and their links", wires, parts));
};

/**
 * Hosts above and below their switch, in as many bands as the width needs.
 * @type {(system: SystemDetail, machine: Machine, call: RecordedCall | undefined, room: number) => SVGElement}
 */
export const drawDomain = (system, machine, call, room) => {
  const type = system.types[machine.type];
  const { devices, links } = type;
  const hub = devices.findIndex(({ kind }) => kind === "nvswitch");
  const hosts = hostsOf(type).map((ids) => ({ ids, gpus: ids.filter((id) => devices[id].kind === "gpu") }));
  const most = extent(hosts.map(({ gpus }) => gpus.length))[1];
  const across = Math.min(Math.max(Math.floor(room / (most * 22 + 12)), 1), Math.ceil(hosts.length / 2));
  const pitch = Math.min(room / across, most * 44 + 12);
  const [step, hostHeight, gap] = [(pitch - 14) / most, 48, 34];
  const bandHeight = 2 * (hostHeight + gap) + boxHeight + 14;
  const bands = Math.ceil(hosts.length / (2 * across));
  /** @param {number} band */
  const hubBox = (band) => ({
    x: 1,
    y: band * bandHeight + 1 + hostHeight + gap,
    width: across * pitch - 7,
    height: boxHeight,
  });
  const drawn = hosts.flatMap(({ ids, gpus }, i) => {
    const row = Math.floor(i / across);
    const [bar, above] = [hubBox(row >> 1), row % 2 === 0];
    const [x, y] = [1 + (i % across) * pitch, above ? bar.y - gap - hostHeight : bottomOf(bar) + gap];
    const members = gpus.flatMap((gpu, place) => {
      const box = {
        x: x + 5 + place * step,
        y: above ? y + hostHeight - 27 : y + 5,
        width: step - 3,
        height: 22,
      };
      const id = links.findIndex(({ a, b }) => a === gpu && b === hub);
      const [near, far] = above ? [bottomOf(box), bar.y] : [box.y, bottomOf(bar)];
      return [
        id >= 0 && uprightWire(machineWire(system, machine, id, call), middleOf(box), near, far, false),
        deviceBox(type, machine, gpu, box, splitName(devices[gpu].name)[1]),
      ];
    });
    return [
      svg("rect", { x, y, width: pitch - 7, height: hostHeight, rx: 7, class: "strip" }),
      caption(x + (pitch - 7) / 2, above ? y + 14 : y + hostHeight - 7, hostName(type, ids)),
      ...members,
    ];
  });
  const hubs = Array.from(
    { length: bands },
    (_, band) => hub >= 0 && deviceBox(type, machine, hub, hubBox(band)),
  );
  return navigable(
    drawing(
      across * pitch,
      bands * bandHeight - 10,
      "The GPUs of an NVLink domain and their switch",
      drawn,
      hubs,
    ),
  );
};
