// Short messages about what an action did.

import { byId, element } from "../common/dom.js";

let timer = 0;

/**
 * @param {string} text
 * @param {() => Promise<unknown>} [undo] Is offered beside the text, which then stays longer.
 */
export function notify(text, undo) {
  const notice = byId("notice");
  notice.textContent = text;
  if (undo) {
    const button = element("button", "link", "Undo");
    button.addEventListener("click", () => {
      notify("Undoing…");
      attempt(undo);
    });
    notice.append(button);
  }
  clearTimeout(timer);
  timer = setTimeout(() => notice.replaceChildren(), (undo ? 20000 : 2500) + 60 * text.length);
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

// An offer to undo must not lie in wait over the buttons of whatever the user does next.
addEventListener("pointerdown", ({ target }) => {
  const offer = byId("notice").querySelector("button");
  if (offer && target !== offer) byId("notice").replaceChildren();
}, { capture: true });
