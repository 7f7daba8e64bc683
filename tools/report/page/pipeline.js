// The slices of one call on their way through the ranks.
import { legend, swatch } from "./dom.js";
import { laneChart } from "./lanes.js";
import { groupBy, percentText, sizeText, timeText } from "./numbers.js";
import { loadLegend, loadStyle } from "./wires.js";

/** A slice is of the first kind that its action matches. */
const sliceKinds = [
  { pattern: /reduce/i, style: "s2", meaning: "reduces" },
  { pattern: /^recv.*Send$/, style: "s3", meaning: "receives and sends on" },
  { pattern: /send$/i, style: "s1", meaning: "sends" },
  { pattern: /^recv/, style: "s4", meaning: "receives" },
  { pattern: /^/, style: "s0", meaning: "copies" },
];
const waitWords = { none: "", launch: "the launch", data: "data", slot: "a free slot" };

/** @param {Timeline} timeline */
export function pipelineChart({ slices, messages, counters, interval_us: interval, end_us: last }) {
  const arrivals = new Map(groupBy(messages, ([, to]) => to));
  const bars = slices.map(([rank, channel, lane, start, end, bytes, action, limit, wait, waited], index) => {
    const { style } = sliceKinds.find(({ pattern }) => pattern.test(action)) ?? sliceKinds[0];
    const sources = (arrivals.get(index) ?? []).map(
      ([from, , transport]) => `rank ${slices[from][0]} (${transport})`,
    );
    /** @type {() => Tip} */
    const tip = () => ({
      title: `${action} of ${sizeText(bytes)}`,
      rows: [
        ["On", `rank ${rank}, channel ${channel}`],
        ["Starts at", timeText(start)],
        ["Takes", timeText(end - start)],
        ["Paced by", limit],
        wait !== "none" && ["Waited", `${timeText(waited)} for ${waitWords[wait]}`],
        sources.length > 0 && [
          "From",
          sources.length > 2 ? `${sources[0]} and ${sources.length - 1} more` : sources.join(", "),
        ],
      ],
    });
    return { rank, lane, start, end, style, tip };
  });
  const numbered = bars.some(({ lane }) => lane > 0);
  bars.sort((a, b) => a.rank - b.rank || a.lane - b.lane);
  const lanes = groupBy(bars, ({ rank, lane }) =>
    numbered ? `rank ${rank}, lane ${lane}` : `rank ${rank}`,
  ).map(([label, some]) => ({ label, bars: some }));
  const links = counters.map(({ name, busy }) => ({
    label: name,
    seamless: true,
    bars: busy.flatMap((share, i) => {
      const [start, end] = [i * interval, Math.min((i + 1) * interval, last)];
      /** @type {() => Tip} */
      const tip = () => ({
        title: name,
        rows: [
          ["From", timeText(start)],
          ["Busy", percentText(share)],
        ],
      });
      return share > 0 && start < end ? { start, end, style: loadStyle(share), tip } : [];
    }),
  }));
  const used = sliceKinds.filter(({ style }) => bars.some((bar) => bar.style === style));
  return [
    laneChart("Slices against time", [...lanes, ...links], last, lanes.length > 12 ? 14 : 22),
    legend(used.map(({ style, meaning }) => [swatch(style), meaning])),
    links.length > 0 && loadLegend(),
  ];
}
