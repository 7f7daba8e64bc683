// Bars on rows, against time.
import { caption, chooser, drawing, fitted, html, shorten, svg, textWidth } from "./dom.js";
import { brief, extent, linearScale, timeText } from "./numbers.js";
import { navigable, withTip } from "./tips.js";

/**
 * @typedef {{start: number, end: number, style: string, label?: string, tip: () => Tip}} LaneBar
 * @typedef {{label: string, bars: LaneBar[], seamless?: boolean}} Lane
 */

/** @type {(title: string, lanes: Lane[], end: number, pitch: number, width: number, zoom: number) => HTMLElement} */
const drawLanes = (title, lanes, end, pitch, width, zoom) => {
  const margin = Math.ceil(Math.min(extent(lanes.map(({ label }) => textWidth(label)))[1] + 10, width / 3));
  const bottom = lanes.length * pitch + 2;
  const span = (width - margin) * zoom;
  const x = linearScale(end, 1, span - 2, 80);
  const names = lanes.map(({ label }, row) =>
    caption(margin - 8, (row + 0.5) * pitch + 4, shorten(label, margin - 8), "end"),
  );
  const grid = x.ticks.flatMap((tick) => [
    svg("path", { d: `M${x.at(tick)},0V${bottom + 4}`, class: "grid" }),
    caption(
      x.at(tick),
      bottom + 17,
      timeText(tick, brief),
      tick === 0 ? "start" : x.at(tick) > span - 26 ? "end" : "middle",
    ),
  ]);
  const bars = lanes.flatMap((lane, row) =>
    lane.bars.flatMap((bar) => {
      const [left, length] = [x.at(bar.start), x.at(bar.end) - x.at(bar.start)];
      const seam = lane.seamless ? 0 : Math.min(length / 6, 1);
      const box = {
        x: left,
        y: row * pitch + 1.5,
        width: Math.max(length - seam, 0.6),
        height: pitch - 3,
      };
      const fits = !!bar.label && textWidth(bar.label) < length - 6;
      return [
        withTip(svg("rect", { ...box, rx: seam, class: `span ${bar.style}` }), bar.tip),
        fits && caption(left + length / 2, (row + 0.5) * pitch + 4, bar.label ?? "", "middle", "on-colour"),
      ];
    }),
  );
  const plot = navigable(drawing(span, bottom + 24, title, grid, bars));
  return html(
    "div",
    { class: "lanes" },
    drawing(margin, bottom + 24, "Rows", names),
    html("div", { class: "frame" }, plot),
  );
};

/** @type {(title: string, lanes: Lane[], end: number, pitch: number) => HTMLElement} */
export const laneChart = (title, lanes, end, pitch) => {
  const zooms = [1, 4, 16, 64];
  return chooser(
    "Zoom",
    zooms.map((zoom) => `${zoom}×`),
    (i) => fitted((width) => drawLanes(title, lanes, end, pitch, width, zooms[i])),
  );
};
