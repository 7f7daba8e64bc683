// What the runs of many hosts say together.
import { card, html, withCode } from "./dom.js";
import { matrixCard } from "./matrix.js";
import { countText, highest, rateText, sentence } from "./numbers.js";
import { figureTable } from "./tables.js";

const listedSuspects = 12;

/** @param {CheckedRun} run */
export const largestPoint = (run) => highest(run.points, (point) => point.size_bytes);

/** @param {SuspectPart} suspect */
const suspectItem = ({ title, tied_with, evidence, causes }) => {
  const likeliest = causes.filter(({ place }) => place === 1).slice(0, 3);
  return html(
    "li",
    {},
    html(
      "b",
      {},
      title.replace(/^(the|scattered|host|link|switch|uplinks)\b/, (word) => sentence(word).slice(0, -1)),
    ),
    tied_with.length > 0 && html("span", { class: "tag" }, `or ${tied_with.slice(0, 3).join(", ")}`),
    html("p", {}, sentence(evidence)),
    likeliest.length > 0 &&
      html(
        "p",
        {},
        likeliest[0].fits ? "Likely cause: " : "Nearest cause, though a poor fit: ",
        `${likeliest.map(({ cause, detail }) => `${cause} (${detail})`).join(", or ")}. To confirm: `,
        withCode(`${likeliest[0].next_step}.`),
      ),
  );
};

/** @param {CheckDocument} findings */
const testsCard = ({ tests, runs }) => {
  /** @type {(figure: (point: CheckedPoint) => number) => (test: TestSummary) => string | undefined} */
  const usual = (figure) => (test) =>
    test.typical_run === null ? undefined : rateText(figure(largestPoint(runs[test.typical_run])));
  return card(
    "Each test beside its hardware",
    "The usual run is the middle one of those that do not lag, at its largest size.",
    figureTable(tests, [
      ["Test", (test) => test.name],
      ["Runs", (test) => String(test.runs), "number"],
      ["Failed", (test) => String(test.failed), "number"],
      ["Behind their peers", (test) => String(test.lagging), "number"],
      ["Usual bus bandwidth", usual((point) => point.measured_busbw_GBps), "number"],
      ["Predicted", usual((point) => point.predicted_busbw_GBps), "number"],
      ["Usual run", (test) => (test.typical_run === null ? undefined : runs[test.typical_run].verdict)],
    ]),
  );
};

/** @type {(title: string, note: string, items: HTMLElement[]) => HTMLElement | false} */
export const listCard = (title, note, items) =>
  items.length > 0 && card(title, note, html("ul", { class: "remarks" }, items));

/** @param {CheckDocument["untested"]} gaps */
export const untestedCard = (gaps) =>
  listCard(
    "Not tested",
    "A fault here could have passed.",
    gaps.map((gap) => html("li", {}, withCode(sentence(gap)))),
  );

/** @type {(note: string, tests: CheckDocument["next_tests"]) => HTMLElement | false} */
export const nextTestsCard = (note, tests) =>
  listCard(
    "Run next",
    note,
    tests.map(({ reason, command }) => html("li", {}, `This ${reason}.`, html("pre", {}, command))),
  );

/** @param {CheckDocument["assumptions"][number]} assumption */
export const assumedItem = ({ assumed, set_with }) =>
  html("li", {}, sentence(assumed).slice(0, -1), set_with && [" (", html("code", {}, set_with), ")"]);

/** @type {(findings: CheckDocument) => Omit<View, "table">} */
export const fleetSummary = (findings) => {
  const { summary, hosts, runs, counts, untested, next_tests, assumptions } = findings;
  // Parts that are tied share the entry of the first.
  const suspects = findings.suspects.filter(
    ({ name }, i, all) => !all.slice(0, i).some(({ tied_with }) => tied_with.includes(name)),
  );
  const lagging = runs.filter((run) => run.stands_out && run.verdict !== "failed").length;
  const machine = runs.find((run) => run.machine)?.machine;
  return {
    headline: sentence(summary).slice(0, -1),
    about: [
      `${countText(runs.length, "run")} of nccl-tests on ${countText(hosts.length, "host")}, compared with each other${machine ? ` and with a healthy ${machine}` : ""}`,
    ],
    tiles: [
      ["Suspects", String(suspects.length), suspects.length > 0 ? "listed below" : "no part is to blame"],
      ["Failed runs", String(counts.failed), "crashed, hung or found wrong data"],
      ["Behind their peers", String(lagging), "slower than like runs on other hosts"],
      ["Slow runs", String(counts.slow), "behind their peers or their hardware"],
    ],
    cards: [
      suspects.length > 0 &&
        card(
          "Suspects, likeliest first",
          suspects.length > listedSuspects
            ? `These are the first ${listedSuspects} of ${suspects.length}.`
            : "",
          html("ol", { class: "remarks" }, suspects.slice(0, listedSuspects).map(suspectItem)),
        ),
      hosts.length > 1 && matrixCard(findings),
      testsCard(findings),
      untestedCard(untested),
      nextTestsCard("Run these beside the logs, and check them all again.", next_tests.slice(0, listedSuspects)),
      listCard(
        "Assumed",
        "The predictions rest on these. The comparison between hosts does not.",
        assumptions.map(assumedItem),
      ),
    ],
  };
};
