// Cost against time, with a line through the designs that no other beats.
import { axes } from "./curves.js";
import { designStyle } from "./designs.js";
import { caption, drawing, fitted, html, legend, shorten, svg, swatch, textWidth } from "./dom.js";
import { brief, extent, logScale, moneyText, rangeScale, timeText } from "./numbers.js";
import { navigable, withTip } from "./tips.js";

/**
 * @typedef {import("./designs.js").Field} Field
 * @typedef {import("./designs.js").Design} Design
 * @typedef {import("./wires.js").Box} Box
 */

/** @type {(a: Box, b: Box) => boolean} */
const boxesMeet = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/**
 * Names a spot in the nearest place that is free, if one is, and takes that place.
 * @type {(label: string, spot: number[], taken: Box[], plot: import("./curves.js").Plot) => SVGElement | false}
 */
const nameSpot = (label, [x, y], taken, plot) => {
  const text = shorten(label, 420);
  const [width, height] = [textWidth(text) + 2, 13];
  const box = [0, 13, -13]
    .flatMap((down) => [x - 12 - width, x + 12].map((left) => ({ x: left, y: y + down - 7, width, height })))
    .find(
      (one) => one.x > plot.left && one.x + width < plot.right && !taken.some((other) => boxesMeet(one, other)),
    );
  if (!box) return false;
  taken.push(box);
  return caption(box.x, box.y + 11, text, "start", "ink haloed");
};

/** @type {(field: Field, width: number) => SVGElement} */
const drawFrontier = (field, width) => {
  const { choice, shortlist, perGpu } = field;
  const designs = field.designs.filter((design) => design.compared_cost !== undefined);
  const costOf = (/** @type {Design} */ design) => design.compared_cost ?? 0;
  /** @param {Design} design */
  const reachOf = ({ slowdown_low: low, slowdown_high: high }) =>
    [low ?? 1, high ?? 1].map((slowdown) => slowdown * choice.mean_time_us);
  const plot = { left: 62, right: width - 16, top: 26, bottom: width < 500 ? 280 : 380 };
  const [cheapest, dearest] = extent(designs.map(costOf));
  const margin = (dearest - cheapest || dearest || 1) * 0.08;
  const [least, most] = extent([...designs.map((one) => one.mean_time_us), ...shortlist.flatMap(reachOf)]);
  const x = rangeScale([Math.max(cheapest - margin, 0), dearest + margin], plot.left + 12, plot.right - 12, 110);
  /** @type {[number, number]} */
  const times = [least / 1.12, most * 1.05];
  const y = logScale(times, plot.bottom, plot.top, 30, 10);
  // So short a range would have only one or two ticks at 1, 2 and 5.
  if (times[1] < 8 * times[0]) y.ticks = rangeScale(times, plot.bottom, plot.top, 44).ticks;
  const spotOf = (/** @type {Design} */ design) => [x.at(costOf(design)), y.at(design.mean_time_us)];
  const radiusOf = (/** @type {Design} */ design) => (shortlist.includes(design) ? 9 : 5);

  const corners = designs.filter(({ unbeaten }) => unbeaten).map(spotOf);
  const stairs = `M${plot.right},${corners[0][1]}${corners.map(([left, top]) => `V${top}H${left}`).join("")}V${plot.top}`;
  const whiskers = shortlist.slice(1).map((design) => {
    const [low, high] = reachOf(design).map(y.at);
    return svg("path", { d: `M${spotOf(design)[0]},${low}h-3h6h-3V${high}h-3h6`, class: "reach-of-time" });
  });
  const taken = designs.map((design) => {
    const [[left, top], radius] = [spotOf(design), radiusOf(design)];
    return { x: left - radius, y: top - radius, width: 2 * radius, height: 2 * radius };
  });
  for (const [i, [left, top]] of corners.entries()) {
    taken.push({ x: left, y: top, width: (corners[i - 1]?.[0] ?? plot.right) - left, height: 1 });
    const above = corners[i + 1]?.[1] ?? plot.top;
    taken.push({ x: left, y: above, width: 1, height: top - above });
  }
  const names = shortlist.map((design, i) => nameSpot(`${i + 1}. ${design.label}`, spotOf(design), taken, plot));
  // The shortlist lies on top, and its first above all.
  const dots = [...new Set([...shortlist, ...designs])].reverse().map((design) => {
    const [[cx, cy], place] = [spotOf(design), shortlist.indexOf(design)];
    return withTip(
      svg(
        "g",
        { class: `design ${designStyle(field, design)}` },
        svg("circle", { cx, cy, r: radiusOf(design) }),
        place >= 0 && caption(cx, cy + 4, String(place + 1), "middle", "on-colour"),
      ),
      () => field.tip(design),
    );
  });
  return navigable(
    drawing(
      width,
      plot.bottom + 44,
      "Cost against time",
      svg("path", { d: `${stairs}H${plot.right}Z`, class: "beaten-ground" }),
      axes(plot, x, y, (cost) => moneyText(cost, (value) => String(Number(value.toPrecision(7)))), (us) => timeText(us, brief)),
      caption(0, 12, "Time (lower is faster)", "start", "ink"),
      caption(plot.right, plot.bottom + 38, perGpu ? "Cost a GPU" : "Cost", "end", "ink"),
      svg("path", { d: stairs, class: "curve s1" }),
      whiskers,
      names,
      dots,
    ),
  );
};

/** @param {Field} field */
export const frontierChart = (field) =>
  html(
    "figure",
    {},
    fitted((width) => drawFrontier(field, width)),
    legend([
      [swatch("round s3"), "the cheapest of the fastest"],
      [swatch("round s1"), "unbeaten"],
      [swatch("round pale"), "beaten: another costs no more and is no slower"],
      [swatch("upright"), "80% range of the time beside no. 1"],
    ]),
  );
