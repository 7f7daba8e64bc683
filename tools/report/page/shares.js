// Where a workload's step goes: on each rank, and along the chain that sets its time.
import { card, html, legend, swatch } from "./dom.js";
import { countText, extent, highest, percentText, timeText } from "./numbers.js";
import { operationColours } from "./steps.js";
import { barList } from "./tables.js";
import { navigable, withTip } from "./tips.js";

/** @type {[part: Exclude<keyof Shares, "communication_us">, name: string, style: string][]} They add up to the step. */
const stepParts = [
  ["compute_us", "compute", "s0"],
  ["exposed_us", "communication, not hidden", "s1"],
  ["waiting_us", "waiting for other ranks", "waiting"],
  ["idle_us", "idle", "idle"],
];

/**
 * Of many, those that are drawn in time, and those that wait least and most.
 * @param {TimedWorkload} workload
 */
const ranksToList = ({ ranks, timeline, recorded }) => {
  if (ranks.length <= 16) return ranks;
  const listed = new Set(timeline.map(({ rank }) => rank));
  for (const sign of [-1, 1]) listed.add(highest((recorded ?? { ranks }).ranks, (one) => sign * one.waiting_us).rank);
  return ranks.filter(({ rank }) => listed.has(rank));
};

/**
 * The rank that all others wait for, if there is one. A pipeline's stages wait unequally by design.
 * @param {TimedWorkload} workload
 */
export function lateRank({ ranks, operations, time_us }) {
  if (operations.some(({ work }) => work === "send" || work === "receive")) return undefined;
  const [least, next] = [...ranks].sort((a, b) => a.waiting_us - b.waiting_us);
  return next?.waiting_us > Math.max(2 * least.waiting_us, time_us / 50) ? least.rank : undefined;
}

/** @param {TimedWorkload} workload */
export function sharesCard(workload) {
  const { recorded, ranks } = workload;
  const sides = recorded ? [recorded, workload] : [workload];
  const longest = extent(sides.map((side) => side.time_us))[1] || 1;
  const listed = ranksToList(workload);
  const late = lateRank(workload);
  const rows = listed.map(({ rank }) => {
    const bars = sides.flatMap((side) => {
      const shares = side.ranks.find((one) => one.rank === rank) ?? side;
      const name = !recorded ? "" : side === recorded ? "recorded" : "predicted";
      /** @param {number} us */
      const shareText = (us) => percentText(us / (side.time_us || 1));
      const pieces = stepParts.map(([part, , style]) =>
        html(
          "span",
          { class: style, style: `width: ${(100 * Math.max(shares[part], 0)) / longest}%` },
          shares[part] > 0.04 * longest && html("span", {}, shareText(shares[part])),
        ),
      );
      const bar = withTip(html("div", { class: "stack" }, pieces), () => ({
        title: `Rank ${rank}${name && `, ${name}`}: ${timeText(side.time_us)}`,
        rows: stepParts.map(([part, label]) => [label, `${timeText(shares[part])}, ${shareText(shares[part])}`]),
      }));
      return [html("span", { class: "side" }, name), bar];
    });
    return html("li", {}, html("strong", { style: `grid-row: span ${sides.length}` }, `Rank ${rank}`), bars);
  });
  return card(
    "Where each rank's step goes",
    [
      workload.steps > 1 && `These are means over ${workload.steps} steps.`,
      late !== undefined && `Rank ${late} waits far less than the others, so it is the one that comes late.`,
      listed.length < ranks.length &&
        `Of ${countText(ranks.length, "rank")}, ${listed.length} are listed, with those that wait least and most.`,
    ]
      .filter(Boolean)
      .join(" "),
    legend(stepParts.map(([, name, style]) => [swatch(style), name])),
    navigable(html("ul", { class: "stacks" }, rows)),
  );
}

/** @param {TimedWorkload} workload */
export function criticalCard(workload) {
  const mostListed = 10;
  const { time_us: time, critical_host_us: host } = workload;
  const { styleOf } = operationColours(workload);
  const links = [
    ...workload.operations.map((one) => ({ label: one.name, value: one.critical_us ?? 0, style: styleOf(one) })),
    { label: "the host, and gaps between kernels", value: host, style: "pale" },
  ]
    .filter(({ value }) => value > time / 2000)
    .sort((a, b) => b.value - a.value);
  const rest = links.length > mostListed + 1 ? links.splice(mostListed) : [];
  if (rest.length > 0) {
    const value = rest.reduce((sum, link) => sum + link.value, 0);
    links.push({ label: countText(rest.length, "other part"), value, style: "pale" });
  }
  const calls = workload.operations.reduce((sum, one) => sum + (one.work === "compute" ? 0 : (one.critical_us ?? 0)), 0);
  return (
    links.length > 0 &&
    card(
      "Critical path",
      "This chain of work sets the predicted step's time. " +
        (calls > time / 2000
          ? `Calls take ${timeText(calls)}, or ${percentText(calls / time)} of it.`
          : "Calls have next to no part in it, so faster calls would gain little."),
      barList(
        links.map((link) => ({
          ...link,
          text: timeText(link.value),
          tip: () => ({ title: link.label, rows: [["Share of the step", percentText(link.value / time)]] }),
        })),
        time,
      ),
    )
  );
}
