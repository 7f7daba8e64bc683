// Draws a network as a band for each tier, with ribbons for the links between them.
import { html } from "./dom.js";
import { countText, extent, percentText, wholeText } from "./numbers.js";
import { navigable, withTip } from "./tips.js";
import { loadRows, loadStyle } from "./wires.js";

const mostBoxes = 32;
const mostColumns = 8;

/** @type {(title: string, note: string, columns: number, draw: () => HTMLElement) => HTMLElement} */
const tierRow = (title, note, columns, draw) =>
  html(
    "li",
    {},
    html("p", {}, html("strong", {}, title), html("span", {}, note)),
    html("div", { class: "columns" }, Array.from({ length: columns }, draw)),
  );

/** @type {(count: number, style: string) => HTMLElement} */
const boxBand = (count, style) =>
  html(
    "div",
    { class: `boxes ${style}` },
    Array.from({ length: Math.ceil(count) }, () => html("span")),
  );

/**
 * How many parts one box stands for.
 * @param {number} count
 */
const partsInBox = (count) => 2 ** Math.max(Math.ceil(Math.log2(count / mostBoxes)), 0);

/** @param {(string | false)[]} notes */
const joinNotes = (...notes) => notes.filter(Boolean).join("; ");

/** @type {(network: Tiers, columns: number) => HTMLElement} */
const nodeRow = ({ nodes, gpus, nodes_per_domain: domain }, columns) => {
  const inBox = domain * partsInBox(nodes / domain);
  const note = joinNotes(
    domain > 1 && `in ${countText(nodes / domain, "NVLink domain")} of ${domain}`,
    inBox > 1 && `a box for every ${inBox}`,
  );
  return tierRow(`${countText(nodes, "node")}, ${countText(gpus, "GPU")}`, note, columns, () =>
    boxBand(nodes / inBox / columns, "of-nodes"),
  );
};

/** @type {(network: Tiers, tier: Tiers["tiers"][number], columns: number) => HTMLElement} */
const switchRow = ({ tiers, has_fabric, planes }, { name, switches, ports }, columns) => {
  const inBox = partsInBox(extent(tiers.map((tier) => tier.switches))[1]);
  const note = joinNotes(
    `up to ${countText(ports, "port")} in use`,
    inBox > 1 && `a box for every ${inBox}`,
  );
  const title = has_fabric
    ? `${wholeText(switches)} ${name} switch${switches === 1 ? "" : "es"}${planes > 1 ? ` in ${planes} planes` : ""}`
    : "1 switch that never blocks";
  return tierRow(title, note, columns, () => boxBand(switches / inBox / columns, "of-switches"));
};

/** @type {(links: Links, where: string, share: number, load: Load | undefined, columns: number, look: import("./dom.js").Attributes) => HTMLElement} */
const linkRow = ({ count, speed }, where, share, load, columns, look) => {
  const title = `${countText(count, "link")} of ${speed}${where}`;
  // A last leaf that is not full still has all its links up, so a little over 100% says nothing.
  const note = joinNotes(
    (share < 0.995 || share > 1.1) && `${percentText(share)} of the nodes' bandwidth`,
    !!load && `the busiest is ${percentText(load.busy)} busy`,
  );
  const row = tierRow(title, note, columns, () => html("div", look));
  row.classList.add("links");
  return load ? withTip(row, () => ({ title: `The busiest of ${title}`, rows: loadRows(load) })) : row;
};

/**
 * A ribbon is as wide as its links are fast together.
 * @type {(network: Tiers, call?: RecordedCall) => HTMLElement}
 */
export const drawTiers = (network, call) => {
  const { tiers, sites, planes, across } = network;
  const ofNodes = sites <= mostColumns ? sites : 1;
  const ofSwitches = ofNodes * planes <= mostColumns ? ofNodes * planes : ofNodes;
  const widest = extent([1, ...tiers.map(({ below }) => below.GBps)])[1];
  const styleAt = (/** @type {number} */ level) => (call ? loadStyle(call.by_level[level]?.busy) : "pale");
  const rows = tiers.flatMap((tier, level) => [
    linkRow(tier.below, "", tier.below.GBps / tiers[0].below.GBps, call?.by_level[level], ofSwitches, {
      class: `ribbon ${styleAt(level)}`,
      style: `--share: ${tier.below.GBps / widest}`,
    }),
    switchRow(network, tier, ofSwitches),
  ]);
  if (across.count > 0) {
    const where = sites > 1 ? ` between ${sites} sites, ${network.distance} apart` : " within a tier";
    // Each link leads out of two sites.
    const share = sites > 1 ? (2 * across.GBps) / tiers[0].below.GBps : 1;
    const look = { class: `bridge ${styleAt(tiers.length)}` };
    rows.push(linkRow(across, where, share, call?.by_level[tiers.length], 1, look));
  }
  return navigable(html("ol", { class: "tiers" }, rows.reverse(), nodeRow(network, ofNodes)));
};
