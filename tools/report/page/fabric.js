// Draws the nodes of a cluster under its tiers of switches.
import { drawing } from "./dom.js";
import { extent, groupBy } from "./numbers.js";
import { navigable } from "./tips.js";
import { busyOf, hasLoads, machineWire, partBox, plainWire } from "./wires.js";

/** @typedef {import("./wires.js").Box} Box */

/**
 * With no fabric, every port is on one switch.
 * @type {(system: SystemDetail) => {fabric: Fabric, machines: Machine[]}}
 */
const wiringOf = ({ fabric, machines, types }) =>
  fabric
    ? { fabric, machines }
    : {
        fabric: { switches: [{ id: 0, tier: 0, name: "network that never blocks" }], trunks: [] },
        machines: machines.map((machine) => ({
          ...machine,
          cables: types[machine.type].links.flatMap(({ kind }, id) =>
            kind === "port" ? [/** @type {[number, number]} */ ([id, 0])] : [],
          ),
        })),
      };

/** @type {(system: SystemDetail, call: RecordedCall | undefined, room: number) => SVGElement} */
export const drawFabric = (system, call, room) => {
  const { fabric, machines } = wiringOf(system);
  const tiers = groupBy(fabric.switches, ({ tier }) => tier)
    .sort(([a], [b]) => b - a)
    .map(([, row]) => row);
  const most = extent([machines, ...tiers].map((row) => row.length))[1];
  const width = Math.max(Math.min(room, most * 260), most * 24);
  const [pitch, height] = [system.fabric ? 112 : 72, 26];
  /** @type {(row: number, place: number, count: number) => Box} */
  const boxAt = (row, place, count) => {
    const gap = count === 1 ? 2 : Math.min(Math.max(width / count / 8, 3), 24);
    return { x: (place * width) / count + gap / 2, y: row * pitch + 1, width: width / count - gap, height };
  };
  const switches = new Map(
    tiers.flatMap((row, tier) =>
      row.map((one, place) => [one.id, { ...one, box: boxAt(tier, place, row.length) }]),
    ),
  );
  /**
   * Where a line to `x` leaves a box, so that lines fan out along its edge.
   * @type {(box: Box, x: number) => number}
   */
  const edgeToward = (box, x) => box.x + 4 + ((box.width - 8) * x) / width;
  /** @type {(x: number, y: number, upper: Box) => string} */
  const upTo = (x, y, upper) =>
    `M${x},${y}L${upper.width > width / 1.5 ? x : edgeToward(upper, x)},${upper.y + height}`;

  const trunks = fabric.trunks.flatMap(({ a, b, about }) => {
    const ends = [a, b].flatMap((id) => switches.get(id) ?? []).sort((one, other) => other.box.y - one.box.y);
    const [lower, upper] = ends.map(({ box }) => box);
    /** @type {import("./wires.js").Wire} */
    const wire = {
      title: ends.map(({ name }) => name).join(" and "),
      about,
      loads: [call?.loads[`${a}>${b}`], call?.loads[`${b}>${a}`]],
      idle: !call ? "" : call.links_note ? "none, or not simulated" : "none",
    };
    const x = edgeToward(lower, upper.x + upper.width / 2);
    const beside = `M${x},${lower.y + height}Q${(x + upper.x + upper.width / 2) / 2},${lower.y + pitch / 1.5} ${edgeToward(upper, x)},${lower.y + height}`;
    return { wire, path: lower.y === upper.y ? beside : upTo(x, lower.y, upper) };
  });
  const nodes = machines.map((machine, place) => ({
    machine,
    box: boxAt(tiers.length, place, machines.length),
  }));
  const cables = nodes.flatMap(({ machine, box }) =>
    machine.cables.map(([id, leaf], rail) => {
      const wire = machineWire(system, machine, id, call);
      const { devices, links } = system.types[machine.type];
      const above = switches.get(leaf) ?? { name: "", box };
      wire.title = `${system.noun}${machine.number}/${devices[links[id].a].name} and ${above.name}`;
      return {
        wire,
        path: upTo(box.x + ((rail + 0.5) * box.width) / machine.cables.length, box.y, above.box),
      };
    }),
  );
  // The busiest lie on top.
  const lines = [...trunks, ...cables].sort((a, b) => (busyOf(a.wire) ?? -1) - (busyOf(b.wire) ?? -1));
  const boxes = [
    ...[...switches.values()].map(({ name, tier, box }) =>
      partBox(box, "fabric", name, { title: name, rows: [["Tier", String(tier + 1)]] }),
    ),
    ...nodes.map(({ machine, box }) => {
      const name = `${system.noun}${machine.number}`;
      const simulated = !call || hasLoads(machine, call);
      /** @type {Tip} */
      const tip = {
        title: name,
        rows: [
          ["GPUs in the job", String(machine.gpus.length)],
          !simulated && ["Load", "not simulated, as similar nodes were"],
        ],
      };
      return partBox(box, simulated ? "gpu" : "unused", name, tip);
    }),
  ];
  const figure = drawing(
    width,
    tiers.length * pitch + height + 3,
    "Nodes, switches and their links",
    lines.map(({ wire, path }) => plainWire(wire, path)),
    boxes,
  );
  figure.classList.toggle("crowded", lines.length > 48);
  return navigable(figure);
};
