// Lays out the page from its data.
import { checkView } from "./check.js";
import { card, folded, html } from "./dom.js";
import { countText } from "./numbers.js";
import { callsView, rangeNotesCard, startupView } from "./run.js";
import { sweepView } from "./sweep.js";
import { systemCards } from "./system.js";
import { watchMarks } from "./tips.js";
import { validateView } from "./validate.js";
import { workloadView } from "./workload.js";

/** @type {(view: View, notes: RangeNotes, system: SystemDetail) => View} */
const withSystem = (view, notes, system) => ({
  ...view,
  about: [...system.about, ...(view.about ?? [])],
  cards: [...view.cards, rangeNotesCard(notes), systemCards(system, "")],
});

/** @type {(page: PageData) => View} */
const viewOf = (page) => {
  const [system] = page.systems;
  switch (page.command) {
    case "check":
      return checkView(page.document, page.runs, page.systems);
    case "sweep":
      return sweepView(page.document, page.grid, system);
    case "validate":
      return validateView(page.document);
    case "run": {
      const { workload, startup, culprit, range_notes: notes } = page.document;
      if (workload) return withSystem(workloadView(workload, culprit), notes, system);
      return withSystem(startup ? startupView(startup) : callsView(page.document), notes, system);
    }
  }
};

function themeSwitch() {
  const buttons = ["auto", "light", "dark"].map((theme) => {
    const button = html("button", { type: "button", "aria-pressed": String(theme === "auto") }, theme);
    button.addEventListener("click", () => {
      document.documentElement.dataset.theme = theme;
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
    });
    return button;
  });
  return html("div", { class: "themes", role: "group", "aria-label": "Colours" }, buttons);
}

/** @param {Tile} tile */
const drawTile = ([label, value, note]) =>
  html(
    "div",
    {},
    html("dt", {}, label),
    html("dd", { class: value.length > 13 ? "value long" : "value" }, value),
    html("dd", {}, note),
  );

/** @param {string[]} warnings */
const warningsBox = (warnings) =>
  warnings.length > 0 &&
  html(
    "section",
    { class: "warnings" },
    html("h2", {}, countText(warnings.length, "warning")),
    html(
      "ul",
      {},
      warnings.map((text) => html("li", {}, text)),
    ),
  );

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

export function showPage() {
  /** @type {PageData} */
  const page = JSON.parse(part("data").textContent ?? "");
  const view = viewOf(page);

  // Without scripts, the page is this text.
  const printed = part("printed");
  document.title = `${view.headline} · collsim`;
  const { detail } = view;
  const figures = card(
    "Figures",
    "",
    view.table,
    html("details", {}, html("summary", {}, "As printed in the terminal"), printed.cloneNode(true)),
  );
  printed.replaceWith(
    html(
      "article",
      {},
      html("nav", {}, html("b", {}, "collsim"), html("code", {}, `sim ${page.command}`), themeSwitch()),
      html(
        "header",
        { class: view.tone },
        html("h1", {}, view.headline),
        view.about?.map((line) => html("p", {}, line)),
      ),
      view.tiles.length > 0 && html("dl", { class: "tiles" }, view.tiles.map(drawTile)),
      warningsBox(page.document.warnings),
      view.cards,
      detail ? folded("Details for engineers", () => [...detail(), figures]) : figures,
    ),
  );
  watchMarks(part("tip"));
}
