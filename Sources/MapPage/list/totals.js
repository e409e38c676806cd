// How many beacons match anywhere, and what to say when a list or the whole registry is empty.

import { get } from "../registry/api.js";
import { byId, show } from "../common/dom.js";
import { filtered, isFiltered, needingVisit } from "../registry/selection.js";
import { state, watch } from "../page/state.js";
import { latestOnly } from "../common/tasks.js";
import { venues } from "../venue/venues.js";
import { counted, short, whole } from "../common/words.js";

/** Totals look at every beacon, so live updates count for at most this share of the time. */
const busiestShare = 1 / 10;

let matching = 0;
let restsUntil = 0;
let isScheduled = false;
let counting = Promise.resolve();

function explainEmptyList() {
  const subject = isFiltered() ? "No matching beacon" : "No beacon";
  const isElsewhere = state.list === "view" && matching > 0;
  let text = isFiltered() ? "No beacon matches." : "There are no beacons to list.";
  if (isElsewhere) text = `${subject} is in view.`;
  if (state.list === "visit") text = `${subject} needs a visit.`;
  show(byId("nothing-text"), text);
  show(byId("show-elsewhere"), isElsewhere ? `Show ${counted(matching, "beacon")} elsewhere` : "");
  byId("clear-filters").hidden = !isFiltered();
}

/**
 * @param {Query} query
 * @param {AbortSignal} signal
 */
async function count(query, signal) {
  return (await get("v1/count", query, signal)).count;
}

export const refreshTotals = latestOnly(async (signal) => {
  const started = performance.now();
  const all = await count(filtered(), signal);
  const due = all && (await count(needingVisit(), signal));
  const isEmpty = !all && !isFiltered() && !(await count({ status: "retired" }, signal));
  if (signal.aborted) return;
  matching = all;
  restsUntil = isEmpty ? 0 : started + (performance.now() - started) / busiestShare;
  for (const [tab, total] of Object.entries({ all, visit: due })) {
    byId(`count-${tab}`).textContent = short(total);
    byId(`count-${tab}`).title = whole(total);
  }
  byId("count-visit").classList.toggle("attention", due > 0);
  byId("welcome").hidden = !isEmpty || venues.length > 0;
  explainEmptyList();
});

/**
 * Counts again, once the last count has ended and had its rest.
 * @param {(error: unknown) => void} onFailure
 */
export async function scheduleTotals(onFailure) {
  if (isScheduled) return;
  isScheduled = true;
  await counting;
  setTimeout(() => {
    isScheduled = false;
    counting = refreshTotals().catch(onFailure);
  }, restsUntil - performance.now());
}

watch(["list"], explainEmptyList);
