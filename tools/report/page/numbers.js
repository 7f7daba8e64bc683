// Figures as text, scales, and the little arithmetic that the views share.

/**
 * Three significant digits, or all those before the point.
 * @param {number} value
 */
export function digits(value) {
  if (Math.abs(value) >= 999.5) return Math.round(value).toLocaleString("en-US");
  return value === 0 ? "0" : Math.abs(value) < 1e-4 ? value.toExponential(1) : value.toPrecision(3);
}

/**
 * The same with no trailing zeros.
 * @param {number} value
 */
export const brief = (value) =>
  Number(value.toPrecision(4)).toLocaleString("en-US", { maximumFractionDigits: 6 });

/** @param {number} bytes */
export function sizeText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.max(Math.floor(Math.log2(bytes) / 10), 0), units.length - 1);
  return `${brief(bytes / 1024 ** power)} ${units[power]}`;
}

/** @param {number} us */
export function timeText(us, write = digits) {
  if (us >= 999500) return `${write(us / 1e6)} s`;
  return us >= 999.5 ? `${write(us / 1e3)} ms` : `${write(us)} µs`;
}

/** @param {number} count */
export const wholeText = (count) => Math.round(count).toLocaleString("en-US");

/** @param {number} amount In the user's currency, which has no name here. */
export function moneyText(amount, write = (/** @type {number} */ value) => value.toPrecision(4)) {
  if (amount >= 999.95e9) return `${wholeText(amount / 1e9)} billion`;
  if (amount >= 999.95e6) return `${write(amount / 1e9)} billion`;
  if (amount >= 999999.5) return `${write(amount / 1e6)} million`;
  return amount >= 99.995 || Number.isInteger(amount) ? wholeText(amount) : write(amount);
}

/** @param {number} gigabytes A second. */
export const rateText = (gigabytes) => `${digits(gigabytes)} GB/s`;
/** @param {number} share */
export const percentText = (share) => `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
/** @param {number} ratio */
export const changeText = (ratio) => (ratio < 1 ? "−" : "+") + percentText(Math.abs(ratio - 1));
/** @param {number} gain */
export const gainText = (gain) => `${gain.toFixed(gain < 9.995 ? 2 : gain < 99.95 ? 1 : 0)}×`;
/** @type {(count: number, noun: string) => string} */
export const countText = (count, noun) =>
  `${digits(count).replace(/\.0+$/, "")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * The first of the items with the highest score.
 * @type {<T>(items: T[], score: (item: T) => number) => T}
 */
export const highest = (items, score) =>
  items.reduce((best, item) => (score(item) > score(best) ? item : best));

/** @type {(values: number[]) => [number, number]} */
export const extent = (values) => [highest(values, (value) => -value), highest(values, (value) => value)];

/**
 * In the order of first appearance.
 * @type {<T, Key>(items: T[], keyOf: (item: T) => Key) => [Key, T[]][]}
 */
export const groupBy = (items, keyOf) => {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups];
};

/** @typedef {{at: (value: number) => number, ticks: number[]}} Scale */

/**
 * About `count` multiples of 1, 2 or 5 times a power of ten.
 * @type {(span: number, count: number) => number}
 */
const roundStep = (span, count) => {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return power * ([1, 2, 5].find((factor) => span / (power * factor) <= count) ?? 10);
};

/** @type {(low: number, high: number, step: number) => number[]} */
const multiples = (low, high, step) => {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, i) => (first + i) * step || 0,
  );
};

/**
 * A range, laid between two pixels.
 * @type {(range: [number, number], from: number, to: number, room: number) => Scale}
 */
export const rangeScale = ([low, high], from, to, room) => {
  const step = roundStep(high - low, Math.max(Math.abs(to - from) / room, 2));
  return { at: (value) => from + ((value - low) / (high - low)) * (to - from), ticks: multiples(low, high, step) };
};

/**
 * The same from zero.
 * @type {(high: number, from: number, to: number, room: number) => Scale}
 */
export const linearScale = (high, from, to, room) => rangeScale([0, high || 1], from, to, room);

/**
 * @param {[number, number]} range
 * @param {number} from Pixels, as are `to` and `room`, the least distance between ticks.
 * @param {number} to
 * @param {number} room
 * @param {2 | 10} base
 * @returns {Scale}
 */
export function logScale(range, from, to, room, base) {
  const [low, high] = range[0] < range[1] ? range : [range[0] / 2, range[1] * 2];
  const [first, last] = [low, high].map((value) => Math.log(value) / Math.log(base));
  const count = Math.max(Math.abs(to - from) / room, 2);
  const at = (/** @type {number} */ value) =>
    from + (Math.log(value / low) / Math.log(high / low)) * (to - from);
  if (high / low < 4) {
    const step = base === 2 ? 2 ** Math.ceil(Math.log2((high - low) / count)) : roundStep(high - low, count);
    return { at, ticks: multiples(low, high, step) };
  }
  if (base === 10 && 3 * (last - first) <= count + 1) {
    const ticks = multiples(Math.floor(first), last, 1).flatMap((power) =>
      [1, 2, 5].map((lead) => lead * 10 ** power),
    );
    return { at, ticks: ticks.filter((tick) => tick >= low && tick <= high) };
  }
  return {
    at,
    ticks: multiples(first, last, Math.ceil((last - first) / count)).map((power) => base ** power),
  };
}

/** @param {string} text */
export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
