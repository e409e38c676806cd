// Edits as people read them.

import { element } from "../common/dom.js";
import { ago, capitalized, date, shortened, valueText } from "../common/words.js";

const mostLetters = 200;

/**
 * @param {string} field
 * @param {unknown} value
 */
function wording(field, value) {
  if (field !== "position" || !Array.isArray(value)) {
    return shortened(valueText(value), mostLetters) || "“”";
  }
  return `${value[1].toFixed(7)}, ${value[0].toFixed(7)}`;
}

/** @param {FieldChange[]} changes */
export function fieldChanges(changes) {
  return element("dl", "diff", ...changes.flatMap(({ field, from = null, to = null }) => {
    const name = field.startsWith("properties.") ? field.replace(/.*?\./, "") : capitalized(field);
    const side = (/** @type {"del" | "ins"} */ tag, /** @type {unknown} */ value) =>
      value === null ? [] : [element(tag, "", element("bdi", "", wording(field, value)))];
    const arrow = from !== null && to !== null ? [" → "] : [];
    return [
      element("dt", "", element("bdi", "", name)),
      element("dd", "", ...side("del", from), ...arrow, ...side("ins", to)),
    ];
  }));
}

/**
 * @param {string} what
 * @param {{ id: string | number, at: string, by: string }} entry
 * @param {(Node | string)[]} details
 */
export function logEntry(what, { id, at, by }, ...details) {
  const undo = Object.assign(element("button", "link undo", "Undo"), { value: `${id}` });
  const when = Object.assign(element("time", "", ago(at)), { title: date(at) });
  return element(
    "li", "",
    element("strong", "", element("bdi", "", what)),
    undo,
    element("small", "", element("bdi", "", by), " · ", when),
    ...details,
  );
}

/**
 * @param {HTMLElement} list
 * @param {string} className Of some of its buttons.
 * @param {(value: string) => unknown} action
 */
export function onEntryClick(list, className, action) {
  list.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    if (target.classList.contains(className)) action(target.value);
  });
}
