// The figures behind a mark, shown on hover, touch and keyboard focus.
import { html } from "./dom.js";

/** @type {WeakMap<Element, () => Tip>} */
const tips = new WeakMap();

/** @type {<E extends Element>(element: E, tip: () => Tip) => E} */
export const withTip = (element, tip) => {
  element.classList.add("mark");
  element.setAttribute("tabindex", "-1");
  tips.set(element, tip);
  return element;
};

/**
 * Makes a figure one stop for the Tab key. Arrow keys then go through its marks.
 * @type {<E extends Element>(figure: E) => E}
 */
export const navigable = (figure) => {
  const marks = /** @type {(HTMLElement | SVGElement)[]} */ ([...figure.querySelectorAll(".mark")]);
  marks[0]?.setAttribute("tabindex", "0");
  figure.addEventListener("keydown", (event) => {
    const at = marks.findIndex((mark) => mark === event.target);
    const moves = {
      ArrowLeft: at - 1,
      ArrowUp: at - 1,
      ArrowRight: at + 1,
      ArrowDown: at + 1,
      Home: 0,
      End: marks.length - 1,
    };
    const next = marks[moves[/** @type {keyof moves} */ (/** @type {KeyboardEvent} */ (event).key)]];
    if (at < 0 || !next) return;
    event.preventDefault();
    marks[at].setAttribute("tabindex", "-1");
    next.setAttribute("tabindex", "0");
    next.focus();
  });
  return figure;
};

/** @param {HTMLElement} box */
export function watchMarks(box) {
  const gap = 14;
  /** @type {Element | null | undefined} */
  let shown;

  /** @type {(mark: Element | null | undefined, x?: number, y?: number) => void} */
  const show = (mark, x = 0, y = 0) => {
    const tip = mark && tips.get(mark);
    box.hidden = !tip;
    if (tip && mark !== shown) {
      const { title, rows } = tip();
      const lines = rows.map(
        (row) => row && html("tr", {}, html("th", {}, row[2], row[0]), html("td", {}, row[1])),
      );
      box.replaceChildren(html("strong", {}, title), html("table", {}, lines));
    }
    shown = mark;
    if (!tip) return;
    /** @type {(at: number, size: number, room: number) => string} */
    const beside = (at, size, room) =>
      `${Math.max(at + gap + size < room ? at + gap : at - gap - size, 4)}px`;
    box.style.left = beside(x, box.offsetWidth, document.documentElement.clientWidth);
    box.style.top = beside(y, box.offsetHeight, innerHeight);
  };
  const showFocused = () => {
    const mark = document.querySelector(".mark:focus-visible");
    const place = mark?.getBoundingClientRect();
    show(mark, place && place.left + place.width / 2, place && place.top + place.height / 2);
  };
  /** @param {PointerEvent} event */
  const follow = (event) =>
    show(
      event.target instanceof Element ? event.target.closest(".mark") : null,
      event.clientX,
      event.clientY,
    );

  addEventListener("pointermove", follow);
  addEventListener("pointerup", follow);
  addEventListener("keyup", (event) => (event.key === "Escape" ? show(null) : showFocused()));
  addEventListener("scroll", showFocused, true);
  document.documentElement.addEventListener("mouseleave", () => show(null));
}
