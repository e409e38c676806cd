// The owner's own fields, as rows of a form, for one beacon or for many.

import { parseExactly } from "../registry/api.js";
import { element, icon } from "../common/dom.js";
import { oneLine, valueText } from "../common/words.js";

/** @typedef {Map<string, string | undefined>} Texts Undefined where the beacons differ. */

/**
 * A beacon's property, whatever its name: `constructor` is one like any other.
 * @param {{ properties?: Record<string, unknown> }} record
 * @param {string} name
 */
export function propertyOf({ properties = {} }, name) {
  return Object.hasOwn(properties, name) ? properties[name] : undefined;
}

/**
 * The names that these beacons use, the commonest first.
 * @param {Row[]} rows
 */
export function propertyNames(rows) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { value } of rows) {
    for (const name in value.properties) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return [...counts].sort((first, second) => second[1] - first[1]).map(([name]) => name);
}

/**
 * @param {Row[]} rows
 * @param {string[]} [names]
 * @returns {Texts}
 */
export function textsOf(rows, names = propertyNames(rows)) {
  return new Map(names.map((name) => {
    const texts = new Set(rows.map(({ value }) => oneLine(valueText(propertyOf(value, name)))));
    return [name, texts.size === 1 ? [...texts][0] : undefined];
  }));
}

/**
 * @param {Texts} before
 * @param {Texts} after
 */
export function changedNames(before, after) {
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => before.has(name) !== after.has(name) || before.get(name) !== after.get(name),
  );
}

/**
 * What was a number, a list or the like stays one if the text still reads as one. `007` does not.
 * @param {string} text
 * @param {unknown} earlier
 */
function valueLike(text, earlier) {
  if (earlier === undefined || typeof earlier === "string") return text;
  try {
    const value = parseExactly(text);
    const isExact = typeof value === "object" || JSON.stringify(value) === text;
    return value !== null && typeof value === typeof earlier && isExact ? value : text;
  } catch {
    return text;
  }
}

/**
 * The `properties` of an edit that sets only what has changed. Null removes one.
 * @param {Row[]} rows
 * @param {Texts} before
 * @param {Texts} after
 * @returns {Record<string, unknown> | undefined}
 */
export function propertyEdit(rows, before, after) {
  const entries = changedNames(before, after).flatMap((name) => {
    const text = after.get(name)?.trim();
    if (!text) return before.has(name) ? [[name, null]] : [];
    const earlier = rows.map(({ value }) => propertyOf(value, name)).find((v) => v !== undefined);
    return [[name, valueLike(text, earlier)]];
  });
  return entries.length ? Object.fromEntries(entries) : undefined;
}

export class PropertyRows {
  /** @param {HTMLElement} host */
  constructor(host) {
    /** @type {Set<{ original: string, name: HTMLInputElement, value: HTMLInputElement }>} */
    this.rows = new Set();
    this.list = element("ul", "");
    this.adder = Object.assign(element("button", "link", "Add a property"), { type: "button" });
    this.adder.addEventListener("click", () => this.add("", "").name.focus());
    host.append(element("h3", "", "Properties"), this.list, this.adder);
  }

  /**
   * @param {string} original
   * @param {string | undefined} text
   */
  add(original, text) {
    const [name, value] = [element("input", ""), element("input", "")];
    const remover = Object.assign(element("button", "icon plain", icon("close")), {
      type: "button",
      ariaLabel: `Remove ${original || "this property"}`,
    });
    Object.assign(name, { value: oneLine(original), placeholder: "Name", ariaLabel: "Property" });
    // Values that differ cannot be carried to another name.
    name.readOnly = text === undefined;
    name.setAttribute("list", "property-names");
    Object.assign(value, { value: text ?? "", placeholder: text === undefined ? "Mixed" : "" });
    value.ariaLabel = `Value of ${original || "the new property"}`;
    value.addEventListener("input", () => (value.placeholder = ""));
    const row = { original, name, value };
    const item = element("li", "", name, value, remover);
    remover.addEventListener("click", () => {
      this.rows.delete(row);
      item.remove();
      this.adder.focus();
      this.list.dispatchEvent(new Event("input", { bubbles: true }));
    });
    this.rows.add(row);
    this.list.append(item);
    return row;
  }

  /** @param {Texts} texts */
  show(texts) {
    this.rows.clear();
    this.list.replaceChildren();
    for (const [name, text] of texts) this.add(name, text);
  }

  /** Throws if a row is half filled, or two have one name. */
  typed() {
    /** @type {Texts} */
    const texts = new Map();
    for (const { original, name, value } of this.rows) {
      const key = name.value === oneLine(original) ? original : name.value.trim();
      if (!key && !value.value.trim()) continue;
      if (!key) throw new Error(`The value “${value.value}” needs a property's name.`);
      if (!original && !value.value.trim()) throw new Error(`The property “${key}” needs a value.`);
      if (texts.has(key)) throw new Error(`Two properties are named “${key}”.`);
      texts.set(key, value.placeholder ? undefined : value.value);
    }
    return texts;
  }
}
