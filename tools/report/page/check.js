// The page of `sim check`.
import { tracesView } from "./check_trace.js";
import { atSize, curvePair } from "./curves.js";
import { card, chooser, html, withCode } from "./dom.js";
import { fleetSummary, largestPoint } from "./fleet.js";
import { countText, digits, highest, rateText, sentence, sizeText, timeText } from "./numbers.js";
import { choiceStrips } from "./run.js";
import { systemCards } from "./system.js";
import { figureTable, tipRows } from "./tables.js";

const drawnCauses = 2;
const listedRuns = 200;

/** @param {CheckedRun} run */
const jobText = (run) =>
  `${run.collective ?? "run"}${run.ranks > 0 ? ` on ${countText(run.ranks, "GPU")}` : ""}`;
/** @param {CheckedRun} run */
const sourceText = (run) => (run.line > 0 ? `${run.file}:${run.line}` : run.file);
/** @param {CheckedRun} run */
const verdictText = (run) => (run.wrong_data ? `${run.verdict}, with wrong data` : run.verdict);
/** @param {CheckedRun} run */
const isUnhealthy = (run) => run.verdict === "slow" || run.verdict === "failed";
/** @param {CheckedRun} run */
const isJudged = (run) => run.verdict !== "failed" && run.verdict !== "unknown";
/** @param {CheckedRun} run */
const overPredictedText = (run) => (isJudged(run) ? run.slowdown?.toFixed(2) : undefined);
/** @param {CheckedRun} run */
const gravity = (run) =>
  ({ failed: Infinity, slow: 1 + (run.slowdown ?? 0), unknown: 1, normal: 0, fast: 0 })[run.verdict];
/** @type {(point: CheckedPoint, us: number) => number} */
const busbwAt = (point, us) => (point.predicted_busbw_GBps * point.predicted_us) / us;

/** @param {CheckedPoint} point */
const expectedText = (point) =>
  `${digits(busbwAt(point, point.expected_max_us))} to ${rateText(busbwAt(point, point.expected_min_us))}`;

/** @type {TableColumn<CheckedPoint>[]} */
const checkedColumns = [
  ["Measured", (point) => timeText(point.measured_us), "number"],
  ["In place", (point) => (point.in_place_us === null ? "" : timeText(point.in_place_us)), "number"],
  ["Predicted", (point) => timeText(point.predicted_us), "number"],
  ["Ratio", (point) => (point.measured_us / point.predicted_us).toFixed(2), "number"],
  ["busbw", (point) => rateText(point.measured_busbw_GBps), "number"],
  ["Expected busbw", expectedText, "number"],
  ["Result", (point) => (point.wrong ? `${point.standing}, WRONG DATA` : point.standing)],
  ["In the verdict", (point) => (point.judged ? "yes" : "")],
];

/** @type {(run: CheckedRun, detail: CheckDetail) => HTMLElement} */
const measuredCard = (run, { choices, curves }) => {
  /** @type {(point: CheckedPoint, us: number) => import("./curves.js").Sample} */
  const sample = (point, us) => ({ size: point.size_bytes, us, rate: busbwAt(point, us) });
  const suspects = run.causes.slice(0, drawnCauses).map(({ cause }, i) => ({
    name: `with ${cause}`,
    style: 3 + i,
    look: /** @type {const} */ ("dashes"),
    samples: run.points.flatMap((point, at) => (curves[i][at] ? sample(point, curves[i][at] ?? 0) : [])),
  }));
  const pair = curvePair({
    series: [
      {
        name: "predicted",
        style: 1,
        look: "line",
        samples: run.points.map((point) => ({
          ...sample(point, point.predicted_us),
          range: [point.expected_min_us, point.expected_max_us],
        })),
      },
      ...suspects,
      {
        name: "measured",
        style: 2,
        look: "points",
        samples: run.points.map((point) => sample(point, point.measured_us)),
      },
    ],
    strips: [
      ...choiceStrips(run.points.map(({ size_bytes }, i) => ({ size_bytes, ...choices[i] }))),
      {
        name: "measured",
        cells: run.points.map((point) => ({ size: point.size_bytes, label: point.standing })),
      },
    ],
    tip: (size) => ({
      title: `${run.collective}, ${sizeText(size)}`,
      rows: [
        ...tipRows(atSize(run.points, size, (point) => point.size_bytes) ?? run.points[0], checkedColumns),
        ...suspects.map(({ name, samples }) => {
          const found = atSize(samples, size, (one) => one.size);
          return found && /** @type {TipRow} */ ([name, timeText(found.us)]);
        }),
      ],
    }),
  });
  return card(
    `${jobText(run)}: ${verdictText(run)}`,
    `${sentence(run.summary)} The algorithms and protocols are those of the prediction.`,
    pair,
  );
};

/** @param {Cause} cause */
const causeItem = (cause) =>
  html(
    "li",
    { value: cause.place },
    html("b", {}, cause.cause),
    cause.detail && `: ${cause.detail}`,
    [cause.tied && "tied", cause.in_log && "the log shows it", !cause.fits && "a poor fit by itself"].map(
      (tag) => tag && html("span", { class: "tag" }, tag),
    ),
    html("p", {}, sentence(cause.evidence)),
    html("p", {}, "To confirm: ", withCode(`${cause.next_step}.`)),
  );

/** @param {CheckedRun} run */
function groundsCard({ assumptions, doubts, notes }) {
  const items = [
    ...doubts.map((doubt) => html("li", {}, html("b", {}, "Less sure: "), withCode(doubt))),
    ...assumptions.map(({ assumed, set_with }) =>
      html("li", {}, html("b", {}, "Assumed: "), `${assumed} (`, html("code", {}, set_with), ")"),
    ),
    ...notes.map((note) => html("li", {}, html("b", {}, "Note: "), withCode(note))),
  ];
  return items.length > 0 && card("What the verdict rests on", "", html("ul", { class: "remarks" }, items));
}

/** @type {(run: CheckedRun) => Pick<View, "headline" | "tiles" | "about">} */
const summarizeRun = (run) => {
  if (!isJudged(run)) {
    const how =
      run.verdict === "unknown" ? "cannot be judged" : run.wrong_data ? "gave wrong data" : "failed";
    return {
      headline: `This ${jobText(run)} ${how}`,
      about: [sourceText(run), sentence(run.summary)],
      tiles: [["Verdict", run.verdict, `${countText(run.points.length, "size")} timed`]],
    };
  }
  const largest = largestPoint(run);
  const likeliest = run.causes.filter(({ place }) => place === 1);
  const how = run.verdict === "fast" ? "is faster than expected" : `is ${run.verdict}`;
  const [limit, cause] = /** @type {Tile[]} */ ([
    ["Bottleneck when healthy", run.bottleneck?.kind, run.bottleneck?.name],
    [
      likeliest.some(({ fits }) => fits) ? "Likeliest cause" : "Closest cause, though a poor fit",
      likeliest[0]?.cause,
      likeliest.length > 1
        ? `tied with ${likeliest
            .slice(1)
            .map((one) => one.cause)
            .join(", ")}`
        : likeliest[0]?.detail,
    ],
  ]);
  return {
    headline: `This ${jobText(run)} ${how}: it takes ${overPredictedText(run)} times as long as predicted`,
    about: [`${sourceText(run)} is compared with ${countText(run.nodes, "node")} of ${run.machine}`],
    tiles: [
      [
        "Verdict",
        run.verdict,
        run.doubts.length > 0
          ? "less sure than usual; see below"
          : `rests on ${countText(run.points.filter(({ judged }) => judged).length, "size")}`,
      ],
      ["Measured bus bandwidth", rateText(largest.measured_busbw_GBps), `at ${sizeText(largest.size_bytes)}`],
      ["Predicted", rateText(largest.predicted_busbw_GBps), `healthy: ${expectedText(largest)}`],
      likeliest.length > 0 ? cause : limit,
    ],
  };
};

/** @type {(runs: CheckedRun[]) => Pick<View, "headline" | "tiles" | "about">} */
const summarizeRuns = (runs) => {
  /** @param {string} wanted */
  const count = (wanted) => runs.filter(({ verdict }) => verdict === wanted).length;
  const [slow, failed, unknown] = ["slow", "failed", "unknown"].map(count);
  /** @param {number} some */
  const share = (some) => `${some} of ${runs.length} runs`;
  const findings = [
    failed > 0 && `${share(failed)} failed`,
    slow > 0 && `${share(slow)} ${slow > 1 ? "are" : "is"} slow`,
    unknown > 0 && `${share(unknown)} cannot be judged`,
  ].filter(Boolean);
  return {
    headline: findings.join("; ") || `None of the ${runs.length} runs is slow`,
    about: [],
    tiles: ["Failed", "Slow", "Unknown", "Normal", "Fast"].map((label) => [
      label,
      String(count(label.toLowerCase())),
      "",
    ]),
  };
};

/** @type {(findings: CheckDocument, details: CheckDetail[], systems: SystemDetail[]) => View} */
export const checkView = (findings, details, systems) => {
  const { runs } = findings;
  /** @param {number} i */
  const cardsOf = (i) => {
    const [run, system] = [runs[i], systems[details[i].system ?? -1]];
    return [
      run.points.length > 0
        ? measuredCard(run, details[i])
        : card(`${jobText(run)}: ${verdictText(run)}`, "", html("p", {}, sentence(run.summary))),
      run.causes.length > 0 &&
        card(
          "Possible causes, likeliest first",
          "Each was simulated, and is ranked by how well it reproduces the measured times.",
          html("ol", { class: "remarks" }, run.causes.map(causeItem)),
        ),
      groundsCard(run),
      system && systemCards(system, "if healthy"),
    ];
  };
  const gravest = [...runs].sort((a, b) => Number(b.stands_out) - Number(a.stands_out)).slice(0, listedRuns);
  const list = figureTable(findings.is_fleet ? gravest : runs, [
    ["Log", sourceText],
    ["Job", jobText],
    ["Machine", (run) => run.machine ?? ""],
    ["Verdict", verdictText],
    ["Measured ÷ predicted", overPredictedText, "number"],
    ["Why", (run) => (isJudged(run) ? "" : run.summary), "prose"],
    [
      "Likeliest cause",
      (run) =>
        run.causes
          .filter(({ place, fits }) => place === 1 && fits)
          .map(({ cause }) => cause)
          .join(", or "),
      "prose",
    ],
  ]);
  const options = runs.map((run) => `${sourceText(run)}: ${jobText(run)}, ${verdictText(run)}`);
  const worst = runs.indexOf(highest(runs, gravity));
  const tone = runs.some(isUnhealthy) ? "bad" : runs.every(isJudged) ? "good" : undefined;
  if (findings.trace) {
    const jobs = runs.map((run) => `${jobText(run)}, ${verdictText(run)}`);
    const oneRun = html("div", { class: "inside" }, chooser("Collective", jobs, cardsOf, worst));
    return { ...tracesView(findings, findings.trace, oneRun), tone: findings.suspects.length > 0 ? "bad" : tone };
  }
  if (findings.is_fleet) {
    const fleet = fleetSummary(findings);
    const first = findings.suspects[0]?.runs.find((i) =>
      details[i].curves.some((curve) => curve.some(Boolean)),
    );
    const oneRun = html("details", { class: "inside" }, html("summary", {}, "Look at one run"));
    oneRun.addEventListener("toggle", () => oneRun.append(chooser("Run", options, cardsOf, first ?? worst)), {
      once: true,
    });
    return {
      ...fleet,
      tone: findings.suspects.length > 0 ? "bad" : tone,
      cards: [...fleet.cards, oneRun],
      table: html(
        "details",
        {},
        html("summary", {}, `${countText(gravest.length, "run")}, bad ones first`),
        list,
      ),
    };
  }
  const rows = runs.flatMap((run) =>
    run.points.map((point) => ({ ...point, source: runs.length > 1 ? sourceText(run) : "" })),
  );
  return {
    ...(runs.length > 1 ? summarizeRuns(runs) : summarizeRun(runs[0])),
    tone,
    cards: [
      runs.length > 1 && card("Runs", "", list),
      html("div", { class: "inside" }, chooser("Run", options, cardsOf, worst)),
    ],
    table: figureTable(rows, [
      ["Log", (row) => row.source],
      ["Size", (row) => sizeText(row.size_bytes), "number"],
      ...checkedColumns,
    ]),
  };
};
