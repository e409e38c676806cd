// Keeps the page current, and shows whether it is.
//
// The changes feed only says when to look again. Reading the view afresh, rather than applying each
// change, costs the same after one change as after a million, and cannot drift.

import { get, hasStatus } from "./api.js";
import { byId, show } from "../common/dom.js";
import { explain } from "../page/notices.js";
import { askAgain } from "../page/session.js";
import { pause } from "../common/tasks.js";

/** Below the minute after which proxies commonly hang up. */
const waitSeconds = 25;
const leastRest = 1000;
const longestRetry = 10000;

let round = new AbortController();
/**
 * A failure of some other request, which this round is to report.
 * @type {unknown}
 */
let reported;
let failures = 0;

/**
 * @param {"live" | "lost" | "waiting"} condition
 * @param {string} label
 * @param {string} [fault]
 */
function indicate(condition, label, fault = "") {
  byId("connection").dataset.state = condition;
  show(byId("connection"), label);
  show(byId("fault"), fault);
}

/**
 * Looks, then waits for the next change. The feed's position is taken first, so none is missed.
 * @param {() => Promise<unknown>} refresh
 * @param {AbortSignal} signal
 */
async function lookAndWait(refresh, signal) {
  const feed = { limit: 1, brief: true };
  const { update_seq: since, epoch } = await get("v1/changes", { ...feed, since: "now" }, signal);
  const started = performance.now();
  await refresh();
  if (!reported) indicate("live", "Live");
  // However busy the registry, the page leaves it alone for most of the time.
  const rested = performance.now() + Math.max(leastRest, 3 * (performance.now() - started));
  await get("v1/changes", { ...feed, since, epoch, wait: waitSeconds }, signal);
  // No sooner, since the totals or the feed alone may be what keeps failing.
  failures = 0;
  await pause(rested - performance.now(), signal);
}

/** @param {unknown} error */
async function recover(error) {
  if (hasStatus(error, 401)) {
    indicate("waiting", "Locked");
    await askAgain();
    return;
  }
  indicate("lost", "Offline", `${explain(error)} What is shown may be out of date. Trying again…`);
  round = new AbortController();
  await pause(Math.min(longestRetry, 500 * 2 ** failures++), round.signal);
}

/**
 * Runs for as long as the page is open, but not while it is hidden.
 * @param {() => Promise<unknown>} refresh
 */
export async function stayLive(refresh) {
  addEventListener("online", refreshNow);
  addEventListener("offline", refreshNow);
  document.addEventListener("visibilitychange", refreshNow);
  for (;;) {
    round = new AbortController();
    reported = undefined;
    const { signal } = round;
    try {
      await (document.hidden ? pause(3600000, signal) : lookAndWait(refresh, signal));
    } catch (error) {
      if (!signal.aborted) reported = error;
    }
    if (reported) await recover(reported);
  }
}

export function refreshNow() {
  round.abort();
}

/**
 * Treats a failed read as a lost connection, so that it is shown and tried again.
 * @param {unknown} error
 */
export function reportFailure(error) {
  if (reported) return;
  reported = error;
  round.abort();
}
