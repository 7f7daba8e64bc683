// Inside one call: the hardware with its load, and the pipeline.
import { card, chooser, fitted, html } from "./dom.js";
import { drawFabric } from "./fabric.js";
import { drawDomain, drawHost, hostName, hostsOf } from "./machine.js";
import { highest, percentText } from "./numbers.js";
import { pipelineChart } from "./pipeline.js";
import { callText, choiceText } from "./run.js";
import { barList } from "./tables.js";
import { drawTiers } from "./tiers.js";
import { busyOf, hasLoads, loadLegend, loadRows, loadStyle, machineWire } from "./wires.js";

/** @type {(title: string, draw: (width: number) => Element) => HTMLElement} */
const topologyFigure = (title, draw) =>
  html("figure", { class: "topology" }, html("figcaption", {}, title), fitted(draw));

/**
 * How much the links at some devices ask to be looked at: faults, then load.
 * @type {(system: SystemDetail, machine: Machine, call: RecordedCall | undefined, ids?: number[]) => number}
 */
const urgency = (system, machine, call, ids) => {
  const wires = system.types[machine.type].links.flatMap(({ a }, id) =>
    !ids || ids.includes(a) ? machineWire(system, machine, id, call) : [],
  );
  return Math.max(
    0,
    ...wires.map((wire) => Number((busyOf(wire) ?? 0).toFixed(2)) + ((wire.health ?? 1) < 1 ? 1 : 0)),
  );
};

/** @type {(system: SystemDetail, machine: Machine, call: RecordedCall | undefined) => HTMLElement[]} */
const machineFigures = (system, machine, call) => {
  const type = system.types[machine.type];
  const hosts = hostsOf(type);
  const name = system.machines_in_job > 1 ? `${system.noun}${machine.number}` : `the ${system.noun}`;
  /** @type {(ids: number[], title: string) => HTMLElement} */
  const host = (ids, title) =>
    topologyFigure(`Inside ${title}`, (width) => drawHost(system, machine, ids, call, width));
  if (hosts.length === 1) return [host(hosts[0], name)];
  const names = hosts.map((ids) => hostName(type, ids));
  const first = hosts.indexOf(highest(hosts, (ids) => urgency(system, machine, call, ids)));
  return [
    topologyFigure(`NVLink in ${name}`, (width) => drawDomain(system, machine, call, width)),
    chooser("Host", names, (i) => host(hosts[i], names[i]), first),
  ];
};

/** @type {(system: SystemDetail, call?: RecordedCall) => (HTMLElement | false)[]} */
const topologyFigures = (system, call) => {
  const { noun, machines, machines_in_job: all } = system;
  const simulated = machines.filter((machine) => !call || hasLoads(machine, call));
  const offered = simulated.length > 0 ? simulated : machines;
  const limiting = offered.find(({ number }) => call?.bottleneck.name.startsWith(`${noun}${number}/`));
  const first = offered.indexOf(limiting ?? highest(offered, (machine) => urgency(system, machine, call)));
  const some = machines.length < all ? `, for ${machines.length} of the job's ${all} ${noun}s` : "";
  const networkViews = [
    () => html("figure", { class: "topology" }, html("figcaption", {}, "The network"), drawTiers(system.tiers, call)),
    () => topologyFigure(`The network${some}`, (width) => drawFabric(system, call, width)),
  ];
  return [
    system.fabric
      ? all > 1 && chooser("Draw the network", ["by tier", "link by link"], (i) => networkViews[i]())
      : offered.length > 1 && networkViews[1](),
    chooser(
      "Look inside",
      offered.map(({ number }) => `${noun}${number}`),
      (i) => machineFigures(system, offered[i], call),
      first,
    ),
  ];
};

/** @type {(system: SystemDetail, call: RecordedCall, whose: string) => (HTMLElement | false)[]} */
const callCards = (system, call, whose) => {
  const busiest = call.busiest.map((load) => ({
    label: `${load.kind}: ${load.name}`,
    value: load.busy,
    text: percentText(load.busy),
    style: loadStyle(load.busy),
    tip: () => ({ title: `The busiest ${load.kind} link`, rows: loadRows(load) }),
  }));
  const subject = `${callText(call)}${whose && `, ${whose}`}: ${choiceText(call)}.`;
  const { timeline } = call;
  return [
    card(
      "Load on the links",
      `${subject} ${call.links_note ?? ""}`,
      topologyFigures(system, call),
      loadLegend(Object.values(system.types).some(({ links }) => links.some(({ health }) => health < 1))),
      busiest.length > 0 &&
        html("figure", {}, html("figcaption", {}, "The busiest link of each kind"), barList(busiest, 1)),
    ),
    timeline.slices.length > 0 &&
      card(
        "The pipeline",
        [subject, "A gap shows where a rank waits.", ...timeline.notes].join(" "),
        pipelineChart(timeline),
      ),
  ];
};

/** @type {(system: SystemDetail, whose: string) => HTMLElement} */
export const systemCards = (system, whose) => {
  if (system.calls.length === 0) return card("Topology", whose && `This is the hardware of ${whose}.`, topologyFigures(system));
  const options = system.calls.map((call) => `${callText(call)} (${call.algorithm}, ${call.protocol})`);
  return html(
    "div",
    { class: "inside" },
    chooser("Inside the call", options, (i) => callCards(system, system.calls[i], whose)),
  );
};
