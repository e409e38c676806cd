// Short messages about what an action did.

import { byId } from "../common/dom.js";

let timer = 0;

/** @param {string} text */
export function notify(text) {
  const notice = byId("notice");
  notice.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => notice.replaceChildren(), 2500 + 60 * text.length);
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Does something that the user asked for, and says so if it fails. Resolves to whether it worked.
 * @param {() => Promise<unknown>} action
 */
export async function attempt(action) {
  try {
    await action();
    return true;
  } catch (error) {
    notify(explain(error));
    return false;
  }
}
