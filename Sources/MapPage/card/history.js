// The chosen beacon's edits, each of which can be undone.

import { beaconPath, request } from "../registry/api.js";
import { post } from "../history/batches.js";
import { openChanges } from "../history/changes.js";
import { byId, element, fill, onClick, show } from "../common/dom.js";
import { refreshNow } from "../registry/live.js";
import { fieldChanges, logEntry, onEntryClick } from "../history/log.js";
import { attempt, notify } from "../page/notices.js";
import { mayEdit } from "../page/session.js";
import { latestOnly } from "../common/tasks.js";

const pageRows = 20;
const mostRows = 1000;
/** @type {Record<string, string | undefined>} */
const actions = {
  register: "Registered", edit: "Edited", delete: "Deleted", undo: "Undid an edit",
  venue: "Moved with its venue",
};

let isOn = false;
/** The beacon whose history is to be shown, and the revision that was last read. */
let [owner, revision] = ["", ""];
let limit = pageRows;
let isUndoing = false;

/** @param {Edit} edit */
function entryFor(edit) {
  const link = element("button", "link batch", "Part of a larger edit");
  const more = edit.batch ? [Object.assign(link, { value: edit.batch })] : [];
  return logEntry(actions[edit.action] ?? edit.action, edit, fieldChanges(edit.fields), ...more);
}

const load = latestOnly(async (signal) => {
  if (!isOn || !owner) {
    byId("history").hidden = true;
    return;
  }
  const reply = await request(`${beaconPath(owner)}/history`, { query: { limit }, signal });
  /** @type {{ changes: Edit[], next?: string }} */
  const { changes, next } = await reply.json();
  if (signal.aborted) return;
  fill(byId("edits"), ...changes.map(entryFor));
  const rest = next && limit >= mostRows ? "`beacon history` lists the older ones." : "";
  show(byId("history-text"), changes.length ? rest : "No edit is on record.");
  byId("older-edits").hidden = !next || limit >= mostRows;
  byId("history").hidden = false;
});

async function reload() {
  if (!(await attempt(load))) revision = "";
}

/** @param {Versioned | undefined} version */
export function showHistory(version) {
  const id = version && mayEdit(version.row) ? version.row.id : "";
  // A tag begins with the revision, which sightings leave alone.
  const current = version?.tag.split(".")[0] ?? "";
  if (id === owner && current === revision) return;
  if (id !== owner) limit = pageRows;
  [owner, revision] = [id, current];
  reload();
}

/** @param {string} id */
async function undo(id) {
  await post(`v1/history/${id}/undo`);
  notify("Undone.");
  byId("toggle-history").focus();
  refreshNow();
}

onClick("toggle-history", async () => {
  isOn = !isOn;
  byId("toggle-history").setAttribute("aria-pressed", `${isOn}`);
  await reload();
  byId("history").scrollIntoView({ block: "start" });
});
onClick("older-edits", () => {
  limit = Math.min(mostRows, 2 * limit);
  reload();
});
onEntryClick(byId("edits"), "batch", openChanges);
onEntryClick(byId("edits"), "undo", async (id) => {
  if (isUndoing) return;
  isUndoing = true;
  await attempt(() => undo(id));
  isUndoing = false;
});
