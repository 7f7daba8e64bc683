// The page of `sim check` for a job's traces.
import { card, html, withCode } from "./dom.js";
import { assumedItem, listCard, nextTestsCard, untestedCard } from "./fleet.js";
import { countText, sentence, sizeText, timeText } from "./numbers.js";
import { barList, figureTable, ifKnown, tipRows } from "./tables.js";

const drawnRanks = 32;

/** @type {TableColumn<CheckedKind>[]} */
const checkedKindColumns = [
  ["Call", (kind) => kind.call],
  ["Group", (kind) => kind.group],
  ["Ranks", (kind) => String(kind.ranks), "number"],
  ["Size", (kind) => sizeText(kind.size_bytes), "number"],
  ["Calls", (kind) => String(kind.count), "number"],
  ["Least over the ranks", (kind) => ifKnown(kind.measured_us, timeText), "number"],
  ["Predicted", (kind) => timeText(kind.predicted_us), "number"],
  ["Expected", (kind) => `${timeText(kind.expected_min_us)} to ${timeText(kind.expected_max_us)}`, "number"],
  ["Beside", (kind) => (kind.beside === "unknown" ? undefined : kind.beside)],
  ["Result", (kind) => kind.standing],
];

/** @type {TableColumn<CheckedRank>[]} */
const checkedRankColumns = [
  ["Compute", (rank) => timeText(rank.compute_us), "number"],
  ["Waiting", (rank) => timeText(rank.waiting_us), "number"],
  ["Idle", (rank) => timeText(rank.idle_us), "number"],
];

/** @param {SuspectPart} suspect */
const rankItem = ({ name, evidence, causes }) =>
  html(
    "li",
    {},
    html("b", {}, `Rank ${name}: ${causes[0].cause}`),
    html("p", {}, sentence(evidence)),
    html("p", {}, "To confirm: ", withCode(`${causes[0].next_step}.`)),
  );

/** @param {CheckedRank[]} ranks */
const waitsCard = (ranks) =>
  ranks.length > 0 &&
  card(
    "How long each rank waits for the others in a step",
    `A straggler waits least.${ranks.length > drawnRanks ? ` These are the ${drawnRanks} latest of ${ranks.length}.` : ""}`,
    barList(
      [...ranks]
        .sort((a, b) => b.late_by_us - a.late_by_us)
        .slice(0, drawnRanks)
        .sort((a, b) => a.rank - b.rank)
        .map((rank) => ({
          label: `rank ${rank.rank}`,
          value: rank.waiting_us,
          text: timeText(rank.waiting_us),
          style: "s1",
          tip: () => ({ title: `rank ${rank.rank}`, rows: tipRows(rank, checkedRankColumns) }),
        })),
    ),
  );

/** @type {(findings: CheckDocument, trace: CheckedTrace, oneRun: HTMLElement) => View} */
export const tracesView = ({ summary, suspects, untested, next_tests, assumptions }, trace, oneRun) => {
  /** @param {Verdict} wanted */
  const count = (wanted) => String(trace.calls.filter(({ standing }) => standing === wanted).length);
  const ofAll = `of ${countText(trace.calls.length, "kind")} of call`;
  return {
    headline: sentence(summary).slice(0, -1),
    about: [`This is ${trace.job}`],
    tiles: [
      ["Suspects", String(suspects.length), suspects[0]?.title ?? "no rank is to blame"],
      ["Slow", count("slow"), ofAll],
      ["Not judged", count("unknown"), ofAll],
      ["Step", ifKnown(trace.step_us, timeText) ?? "–", trace.step_us === null ? "not recorded" : "the mean"],
    ],
    cards: [
      listCard("Suspects, likeliest first", "", suspects.slice(0, drawnRanks).map(rankItem)),
      waitsCard(trace.by_rank),
      oneRun,
      untestedCard(untested),
      nextTestsCard("Run these on the job's nodes, and check the logs.", next_tests),
      listCard("Assumed", "The predictions rest on these.", assumptions.map(assumedItem)),
    ],
    table: figureTable(trace.calls, checkedKindColumns),
  };
};
