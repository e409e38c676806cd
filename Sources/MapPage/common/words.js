// Numbers, times and beacons as people read them.

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const hands = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["year", 31557600], ["day", 86400], ["hour", 3600], ["minute", 60]];

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = units.find(([, length]) => seconds >= length);
  if (!unit) return "just now";
  return relative.format(-Math.floor(seconds / unit[1]), unit[0]).replace(".", "");
}

/** @param {string} time */
export function date(time) {
  return calendar.format(new Date(time));
}

/** @param {string} time */
export function clock(time) {
  return hands.format(new Date(time));
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const minutes = Math.floor(milliseconds / 60000);
  if (minutes < 1) return `${Math.floor(milliseconds / 1000)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {number} count */
export function whole(count) {
  return count.toLocaleString("en");
}

/** @param {number} count */
export function short(count) {
  return compact.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} meters */
export function distance(meters) {
  if (meters >= 1000) return `${(meters / 1000).toFixed(1)} km`;
  return `${meters.toFixed(meters < 10 ? 1 : 0)} m`;
}

/** @param {number} voltage */
export function volts(voltage) {
  return `${voltage.toFixed(2)} V`;
}

/** @param {{ battery?: number, voltage?: number }} value */
export function charge({ battery, voltage }) {
  if (battery !== undefined) return `${battery}%`;
  return voltage === undefined ? "" : volts(voltage);
}

/** @param {unknown} value A property's. */
export function valueText(value) {
  return typeof value === "string" ? value : JSON.stringify(value) ?? "";
}

/** An input drops line breaks, which must not count as an edit. */
export function oneLine(text = "") {
  return text.replace(/[\r\n]+/g, " ");
}

/**
 * @param {string} text
 * @param {number} most
 */
export function shortened(text, most) {
  const letters = [...text.slice(0, 2 * most + 1)];
  return letters.length > most ? `${letters.slice(0, most).join("")}…` : text;
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A beacon without a name goes by its id, of which the end tells most.
 * @param {Row} row
 */
export function title({ id, value }) {
  return value.name === id ? `${id.slice(0, 8)}…:${value.major}:${value.minor}` : value.name;
}

/**
 * What stands beside a marker, where room is short.
 * @param {Row} row
 */
export function caption({ id, value }) {
  return value.name === id ? `${value.major}:${value.minor}` : value.name;
}
