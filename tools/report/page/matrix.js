// The hosts of a fleet against its tests, and against each other.
import { card, chooser, html, legend, swatch } from "./dom.js";
import { largestPoint } from "./fleet.js";
import { countText, digits, gainText, groupBy, highest, rateText } from "./numbers.js";
import { navigable, withTip } from "./tips.js";

const shownHosts = 32;

/** @param {CheckedRun} run */
const lagOf = (run) => (run.verdict === "failed" ? Infinity : (run.over_peers ?? 1));

/**
 * Suspects come first, and then the hosts with the largest share of bad runs.
 * @type {(findings: CheckDocument, runsOf: Map<string, CheckedRun[]>) => string[]}
 */
const worstFirst = ({ hosts, suspects }, runsOf) => {
  const blamed = suspects.filter((suspect) => suspect.hosts.length === 1).map((suspect) => suspect.hosts[0]);
  /** @param {string} host */
  const gravity = (host) => {
    const runs = runsOf.get(host) ?? [];
    const share = runs.filter((run) => run.stands_out).length / Math.max(runs.length, 1);
    return blamed.includes(host) ? 1 + blamed.length - blamed.indexOf(host) : share;
  };
  const gravities = new Map(hosts.map((host) => [host, gravity(host)]));
  return [...hosts].sort((a, b) => (gravities.get(b) ?? 0) - (gravities.get(a) ?? 0));
};

/** @type {(runs: CheckedRun[], title: string) => HTMLElement} */
const matrixCell = (runs, title) => {
  if (runs.length === 0) return html("td", { class: "void" });
  const worst = highest(runs, lagOf);
  const bad = runs.filter((run) => run.stands_out);
  const failed = runs.filter((run) => run.verdict === "failed").length;
  const busbw =
    worst.verdict === "failed" || worst.points.length === 0
      ? undefined
      : largestPoint(worst).measured_busbw_GBps;
  const strength =
    runs.length > 1 ? bad.length / runs.length : Math.min(Math.log(lagOf(worst)) / Math.log(3), 1);
  return withTip(
    html(
      "td",
      {
        class: failed === runs.length ? "failed" : undefined,
        style:
          bad.length > 0 && failed < runs.length
            ? `background: rgb(var(--slower) / ${(0.15 + 0.65 * strength).toFixed(2)})`
            : undefined,
      },
      runs.length > 1
        ? `${bad.length} of ${runs.length}`
        : busbw === undefined
          ? "×"
          : busbw < 99.5
            ? busbw.toFixed(1)
            : digits(busbw),
    ),
    () => ({
      title,
      rows: [
        runs.length > 1 && ["Runs", `${runs.length}: ${failed} failed and ${bad.length - failed} lagged`],
        [runs.length > 1 ? "Worst log" : "Log", worst.file],
        busbw === undefined ? ["Failure", worst.summary] : ["Bus bandwidth", rateText(busbw)],
        busbw !== undefined &&
          worst.over_peers !== null && ["Time against like runs", gainText(worst.over_peers)],
      ],
    }),
  );
};

/** @type {(look: string, head: HTMLElement[], hosts: string[], cellsOf: (host: string) => HTMLElement[]) => HTMLElement} */
const matrixTable = (look, head, hosts, cellsOf) => {
  const rows = hosts.map((host) => html("tr", {}, html("th", { scope: "row" }, host), cellsOf(host)));
  const table = html(
    "table",
    { class: `heat matrix ${look}` },
    html("thead", {}, head),
    html("tbody", {}, rows),
  );
  return html("div", { class: "frame" }, navigable(table));
};

/** A test that ran on several GPUs in turn has a column for each. */
const hostsByTest = (
  /** @type {CheckDocument} */ { tests, runs },
  /** @type {string[]} */ hosts,
  /** @type {Map<string, CheckedRun[]>} */ runsOf,
) => {
  const columns = groupBy(runs, (run) => run.test)
    .filter(([, like]) => like.length > 1)
    .map(([test, like]) => ({
      test,
      devices: [...new Set(like.map((run) => run.device))].sort((a, b) => a - b),
    }));
  const head = [
    html(
      "tr",
      {},
      html("th", {}),
      columns.map(({ test, devices }) =>
        html("th", { scope: "col", colspan: devices.length }, tests[test].name),
      ),
    ),
    html(
      "tr",
      {},
      html("th", {}),
      columns.flatMap(({ devices }) =>
        devices.map((device) => html("th", { class: "row-key" }, devices.length > 1 && `GPU ${device}`)),
      ),
    ),
  ];
  return matrixTable("by-test", head, hosts, (host) =>
    columns.flatMap(({ test, devices }) =>
      devices.map((device) =>
        matrixCell(
          (runsOf.get(host) ?? []).filter((run) => run.test === test && run.device === device),
          `${host}, ${tests[test].name}`,
        ),
      ),
    ),
  );
};

/** Hosts that are good together stand together, so that a fault between two switches shows as blocks. */
const hostsByHost = (/** @type {CheckedRun[]} */ pairs, /** @type {string[]} */ hosts) => {
  /** @type {(a: string, b: string) => CheckedRun[]} */
  const between = (a, b) => pairs.filter((run) => a !== b && run.hosts.includes(a) && run.hosts.includes(b));
  /** @type {Set<string>} */
  const placed = new Set();
  for (const first of hosts) {
    const group = new Set([first]);
    for (const member of group) {
      for (const other of hosts) if (between(member, other).some((run) => !run.stands_out)) group.add(other);
    }
    for (const host of hosts) if (group.has(host)) placed.add(host);
  }
  const order = [...placed];
  const head = html(
    "tr",
    {},
    html("th", {}),
    order.map((host) => html("th", { scope: "col" }, html("span", {}, host))),
  );
  return matrixTable("by-host", [head], order, (a) =>
    order.map((b) => matrixCell(between(a, b), `${a} with ${b}`)),
  );
};

/** @param {CheckDocument} findings */
export function matrixCard(findings) {
  const { tests, runs } = findings;
  const runsOf = new Map(
    groupBy(
      runs.flatMap((run) => run.hosts.map((host) => ({ host, run }))),
      ({ host }) => host,
    ).map(([host, uses]) => [host, uses.map(({ run }) => run)]),
  );
  const hosts = worstFirst(findings, runsOf).slice(0, shownHosts);
  const shown = new Set(hosts);
  // Where each host has had only a partner or two, such a matrix would be nearly empty.
  const inPairs = groupBy(
    runs.filter((run) => run.hosts.length === 2 && run.hosts.every((host) => shown.has(host))),
    (run) => run.test,
  ).filter(([, pairs]) => new Set(pairs.map((run) => run.hosts.join())).size >= 1.5 * hosts.length);
  const worst = highest([-1, ...inPairs.keys()], (i) =>
    i < 0 ? 0 : inPairs[i][1].filter((run) => run.stands_out).length,
  );
  return card(
    "Hosts, worst first",
    `A cell has the bus bandwidth of one run in GB/s, or how many of several failed or lagged.${findings.hosts.length > hosts.length ? ` ${countText(findings.hosts.length - hosts.length, "better host")} are left out.` : ""}`,
    hostsByTest(findings, hosts, runsOf),
    inPairs.length > 0 &&
      chooser(
        "Each pair, in",
        inPairs.map(([test]) => tests[test].name),
        (i) => hostsByHost(inPairs[i][1], hosts),
        Math.max(worst, 0),
      ),
    legend([
      [swatch("lagging"), "lags behind like runs"],
      [swatch("failed"), "failed"],
    ]),
  );
}
