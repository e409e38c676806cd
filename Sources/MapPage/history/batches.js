// Writes that are undone as one, and their undoing.

import { request } from "../registry/api.js";
import { refreshNow } from "../registry/live.js";
import { notify } from "../page/notices.js";
import { counted, shortened, whole } from "../common/words.js";

const slowSeconds = 600;

/** @param {string} note What the list of changes is to call it. */
export function newBatch(note) {
  const bytes = [...crypto.getRandomValues(new Uint8Array(8))];
  const id = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  // The encoder mends half a surrogate pair, which a file's name may hold.
  const text = new TextDecoder().decode(new TextEncoder().encode(shortened(note, 200)));
  return { id, headers: { "Beacon-Batch": id, "Beacon-Note": encodeURIComponent(text) } };
}

/**
 * @param {string} path
 * @param {string} body JSON.
 * @param {import("../registry/api.js").Options} options
 */
export async function post(path, body = "", { headers, ...options } = {}) {
  const reply = await request(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body,
    seconds: slowSeconds,
    ...options,
  });
  return reply.json();
}

/**
 * Resolves to what happened, in words.
 * @param {string} id
 */
export async function undoBatch(id) {
  const path = `v1/batches/${encodeURIComponent(id)}/undo`;
  let changed = 0;
  /** @type {Outcome["rejected"]} */
  let rejected = [];
  try {
    for (let rest = ""; ; ) {
      /** @type {Outcome} */
      const outcome = await post(path + rest);
      changed += outcome.changed;
      rejected = rejected.concat(outcome.rejected);
      if (!outcome.next) break;
      // The link is from the origin's root, and the page may live below a proxy's prefix.
      rest = new URL(outcome.next, location.href).search;
    }
  } finally {
    refreshNow();
  }
  const done = changed ? `Undid ${counted(changed, "change")}.` : "Nothing was changed.";
  if (!rejected.length) return done;
  const [{ document: first, reason }] = rejected;
  return `${done} Could not undo ${whole(rejected.length)}, such as ${first}: ${reason}`;
}

/**
 * @param {string} text
 * @param {{ id: string }} batch
 */
export function offerUndo(text, { id }) {
  notify(text, async () => notify(await undoBatch(id)));
  refreshNow();
}
