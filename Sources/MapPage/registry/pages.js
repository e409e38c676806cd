// Reads a list of beacons to its end.

import { get } from "./api.js";

const pageRows = 1000;
/** More than a page can sort at once, or anyone would print. */
export const mostRows = 20000;

/**
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<{ rows: Row[], isWhole: boolean }>}
 */
export async function everyRow(query, signal) {
  /** @type {Row[]} */
  const rows = [];
  for (;;) {
    const after = rows.at(-1)?.id;
    const page = await get("v1/beacons", { ...query, limit: pageRows, after }, signal);
    rows.push(...page.rows);
    if (!page.next || rows.length >= mostRows) return { rows, isWhole: !page.next };
  }
}
