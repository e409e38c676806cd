// The order in which people expect values: 2 before 10, -1 before 0, and blanks last.

/** @typedef {string | number | undefined} Key */

const collator = new Intl.Collator("en", { numeric: true });

/**
 * @param {Key} key
 * @returns {Key}
 */
function normal(key) {
  if (typeof key !== "string") return key;
  return /^[-+]?\d{1,15}(\.\d+)?$/.test(key) ? Number(key) : key || undefined;
}

/**
 * @param {Key} first
 * @param {Key} second
 * @param {number} direction
 */
function compare(first, second, direction) {
  if (first === undefined || second === undefined) {
    return Number(first === undefined) - Number(second === undefined);
  }
  if (typeof first !== typeof second) return typeof first === "number" ? -direction : direction;
  if (typeof first === "number") return direction * (first - Number(second));
  return direction * collator.compare(first, String(second));
}

/**
 * A sorted copy. Later keys settle ties, and what still ties keeps its order.
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => Key[]} keysOf
 * @param {number} [direction] 1 or -1.
 */
export function sortedBy(items, keysOf, direction = 1) {
  return [...items]
    .map((item) => ({ item, keys: keysOf(item).map(normal) }))
    .sort((a, b) => a.keys.reduce(
      (/** @type {number} */ order, key, index) => order || compare(key, b.keys[index], direction),
      0,
    ))
    .map(({ item }) => item);
}
