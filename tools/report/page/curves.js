// Bandwidth and time against size.
import { caption, drawing, fitted, html, legend, shorten, svg, swatch } from "./dom.js";
import { brief, extent, highest, linearScale, logScale, sizeText, timeText } from "./numbers.js";
import { navigable, withTip } from "./tips.js";

/**
 * @typedef {object} Sample
 * @property {number} size
 * @property {number} us
 * @property {number} rate In GB/s.
 * @property {[number, number]} [range] The least and the most time that is expected.
 *
 * @typedef {object} Series
 * @property {string} name
 * @property {number} style Picks a colour and a marker. 0 is neutral.
 * @property {"line" | "dashes" | "points"} look
 * @property {Sample[]} samples
 *
 * @typedef {object} Strip What holds at each size, drawn as runs above the plot.
 * @property {string} name
 * @property {{size: number, label: string}[]} cells
 * @property {boolean} [ruled] Its changes are drawn across the plot.
 *
 * @typedef {object} Curves
 * @property {Series[]} series
 * @property {(size: number) => Tip} tip
 * @property {Strip[]} [strips]
 * @property {string} [rateName]
 * @property {string} [rangeName]
 * @property {[Element, string][]} [keys] In place of a legend entry for each series.
 *
 * @typedef {import("./numbers.js").Scale} Scale
 */

export const seriesStyles = 6;
const stripHeight = 19;

/** Each colour has a shape of its own, for readers who cannot tell them apart. */
const shapes = [
  "m-3,-3h6v6h-6z",
  "m-3.5,0a3.5,3.5 0 1 0 7,0a3.5,3.5 0 1 0 -7,0",
  "m0,-4.5l4.5,4.5l-4.5,4.5l-4.5,-4.5z",
  "m0,-4.5l4.2,7.5h-8.4z",
  "m-3.2,-3.2h6.4v6.4h-6.4z",
  "m0,4.5l4.2,-7.5h-8.4z",
  "m-1.5,-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
];

/** @type {(x: number, y: number, style: number, look?: string) => SVGElement} */
export const marker = (x, y, style, look = "points") =>
  svg("path", { d: `M${x},${y}${shapes[style]}`, class: `marker ${look} s${style}` });

/** @param {Pick<Series, "style" | "look">} series */
export const seriesKey = ({ style, look }) =>
  svg(
    "svg",
    { width: 22, height: 12, class: "key", "aria-hidden": "true" },
    look !== "points" && svg("path", { d: "M0,6H22", class: `curve ${look} s${style}` }),
    (look !== "dashes" || style > 0) && marker(11, 6, style, look),
  );

/**
 * The item of a size. nccl-tests rounds sizes to suit the ranks, so a near one counts.
 * @type {<T>(items: T[], size: number, sizeOf: (item: T) => number) => T | undefined}
 */
export const atSize = (items, size, sizeOf) => {
  const near = items.filter((item) => Math.abs(sizeOf(item) - size) <= 0.02 * size);
  return near.length > 0 ? highest(near, (item) => -Math.abs(sizeOf(item) - size)) : undefined;
};

/**
 * The sizes of all series, ascending.
 * @param {Series[]} series
 */
function sizesOf(series) {
  /** @type {number[]} */
  const sizes = [];
  for (const { samples } of series) {
    const added = samples.map(({ size }) => size).filter((size) => !atSize(sizes, size, (known) => known));
    sizes.push(...new Set(added));
  }
  return sizes.sort((a, b) => a - b);
}

/**
 * The pixels that are nearest to each size.
 * @type {(sizes: number[], x: Scale, left: number, right: number) => number[]}
 */
const borders = (sizes, x, left, right) => [
  left,
  ...sizes.slice(1).map((size, i) => (x.at(size) + x.at(sizes[i])) / 2),
  right,
];

/** @typedef {{left: number, right: number, top: number, bottom: number}} Plot */

/** @type {(plot: Plot, x: Scale, y: Scale, writeX: (value: number) => string, writeY: (value: number) => string) => SVGElement[]} */
export const axes = ({ left, right, bottom }, x, y, writeX, writeY) => [
  ...y.ticks.flatMap((tick) => [
    svg("path", { d: `M${left},${y.at(tick)}H${right}`, class: "grid" }),
    caption(left - 7, y.at(tick) + 4, writeY(tick), "end"),
  ]),
  svg("path", {
    d: `M${left},${bottom}H${right}` + x.ticks.map((tick) => `M${x.at(tick)},${bottom}v4`).join(""),
    class: "axis",
  }),
  ...x.ticks.map((tick) => caption(x.at(tick), bottom + 17, writeX(tick))),
];

/** @type {(strip: Strip, row: number, plot: Plot, x: Scale) => (SVGElement | false)[]} */
const drawStrip = (strip, row, plot, x) => {
  const cells = strip.cells.filter(({ size }) => size > 0).sort((a, b) => a.size - b.size);
  const edges = borders(
    cells.map(({ size }) => size),
    x,
    plot.left,
    plot.right,
  );
  const starts = [...cells.keys()].filter((i) => i === 0 || cells[i].label !== cells[i - 1].label);
  const y = row * stripHeight;
  return [
    caption(plot.left - 7, y + 12.5, strip.name, "end"),
    ...starts.flatMap((start, run) => {
      const [from, to] = [edges[start], edges[starts[run + 1] ?? cells.length]];
      const { label } = cells[start];
      return [
        svg("rect", {
          x: from + 1,
          y,
          width: Math.max(to - from - 2, 1),
          height: stripHeight - 2,
          rx: 3,
          class: "strip",
        }),
        caption((from + to) / 2, y + 12.5, shorten(label, to - from - 3), "middle", "ink"),
        run > 0 &&
          !!strip.ruled &&
          svg("path", { d: `M${from},${plot.top}V${plot.bottom}`, class: "change" }),
      ];
    }),
  ];
};

/** @type {(curves: Curves, ofTime: boolean, title: string, width: number) => SVGElement} */
const drawCurves = ({ series, tip, strips = [] }, ofTime, title, width) => {
  const top = strips.length * stripHeight + 8;
  const plot = { left: 66, right: width - 14, top, bottom: top + (width < 420 ? 190 : 240) };
  /** @type {(sample: Sample, us?: number) => number} */
  const valueOf = (sample, us = sample.us) => (ofTime ? us : (sample.rate * sample.us) / us);
  const [least, most] = extent(
    series.flatMap(({ samples }) =>
      samples.flatMap((one) => [one.us, ...(one.range ?? [])].map((us) => valueOf(one, us))),
    ),
  );
  const sizes = sizesOf(series);
  const x = logScale(extent(sizes), plot.left + 10, plot.right - 10, 62, 2);
  const y = ofTime
    ? logScale([least / 1.3, most * 1.3], plot.bottom, top, 34, 10)
    : linearScale(most * 1.06, plot.bottom, top, 34);
  /** @type {(sample: Sample, us?: number) => string} */
  const place = (sample, us) => `${x.at(sample.size)},${y.at(valueOf(sample, us))}`;

  const bands = series.map(({ samples, style }) => {
    const ranged = samples.filter(({ range }) => range);
    const [fast, slow] = [0, 1].map((end) => ranged.map((sample) => place(sample, sample.range?.[end])));
    const look = ranged.length > 1 ? "band" : "band lone";
    return (
      ranged.length > 0 &&
      svg("path", { d: `M${[...fast, ...slow.reverse()].join("L")}Z`, class: `${look} s${style}` })
    );
  });
  // The first lies on top.
  const lines = [...series].reverse().map(
    ({ samples, style, look }) =>
      look !== "points" &&
      svg("path", {
        d: `M${samples.map((one) => place(one)).join("L")}`,
        class: `curve ${look} s${style}`,
      }),
  );
  const markers = series.flatMap(({ samples, style, look }) => {
    const every = look === "points" ? 1 : Math.ceil((samples.length * 11) / (plot.right - plot.left));
    const marked =
      look === "dashes" && style === 0 && samples.length > 1
        ? []
        : samples.filter((_, i) => (samples.length - 1 - i) % every === 0);
    return marked.map((sample) => marker(x.at(sample.size), y.at(valueOf(sample)), style, look));
  });
  const edges = borders(sizes, x, plot.left, plot.right);
  const columns = sizes.map((size, i) =>
    withTip(
      svg(
        "g",
        { class: "column" },
        svg("rect", { x: edges[i], y: 0, width: edges[i + 1] - edges[i], height: plot.bottom }),
        svg("path", { d: `M${x.at(size)},${top}V${plot.bottom}` }),
      ),
      () => tip(size),
    ),
  );
  const frame = axes(plot, x, y, sizeText, ofTime ? (us) => timeText(us, brief) : brief);
  const runs = strips.flatMap((strip, row) => drawStrip(strip, row, plot, x));
  return navigable(drawing(width, plot.bottom + 24, title, frame, runs, bands, lines, markers, columns));
};

/**
 * Bandwidth beside time. Null if no sample has a place on logarithmic axes.
 * @param {Curves} curves
 */
export function curvePair(curves) {
  const series = curves.series
    .map((one) => ({
      ...one,
      samples: one.samples.filter(({ size, us }) => size > 0 && us > 0).sort((a, b) => a.size - b.size),
    }))
    .filter(({ samples }) => samples.length > 0);
  if (series.length === 0) return null;
  const keys =
    curves.keys ?? series.map((one) => /** @type {[Element, string]} */ ([seriesKey(one), one.name]));
  const ranged = series.find(({ samples }) => samples.some(({ range }) => range));
  if (ranged) keys.push([swatch(`faint s${ranged.style}`), curves.rangeName ?? "expected range"]);
  const figures = [`${curves.rateName ?? "Bus bandwidth"}, GB/s`, "Time of a call"].map((title, i) =>
    html(
      "figure",
      {},
      html("figcaption", {}, title),
      fitted((width) => drawCurves({ ...curves, series }, i === 1, title, width)),
    ),
  );
  return html("div", {}, html("div", { class: "pair" }, figures), legend(keys));
}
