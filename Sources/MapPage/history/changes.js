// The list of imports and bulk edits, each of which can be undone.

import { get } from "../registry/api.js";
import { undoBatch } from "./batches.js";
import { byId, element, fill, onClick, show, typed } from "../common/dom.js";
import { logEntry, onEntryClick } from "./log.js";
import { perform } from "../builder/tools.js";
import { counted } from "../common/words.js";

const pageRows = 50;
const mostRows = 1000;
const dialog = typed("changes", HTMLDialogElement);

let limit = pageRows;
/** @type {Batch[]} */
let batches = [];
let marked = "";

async function load() {
  const reply = await get("v1/batches", { limit });
  ({ batches } = reply);
  fill(byId("batches"), ...batches.map((batch) => {
    const size = element("span", "tag", counted(batch.changes, "change"));
    const entry = logEntry(batch.note ?? "An edit through the API", batch, size);
    return Object.assign(entry, { ariaCurrent: `${batch.id === marked}` });
  }));
  const rest = reply.next && limit >= mostRows ? "`beacon history` lists the older ones." : "";
  show(byId("changes-text"), batches.length ? rest : "There have been none.");
  byId("older-batches").hidden = !reply.next || limit >= mostRows;
}

/** @param {string} id */
async function undo(id) {
  const { changes = 0 } = batches.find((batch) => batch.id === id) ?? {};
  if (!confirm(`Undo ${counted(changes, "change")}?`)) return;
  show(byId("changes-outcome"), await undoBatch(id));
  await load();
}

/** @param {string} batch The id of one to point out. */
export async function openChanges(batch = "") {
  [limit, marked] = [pageRows, batch];
  fill(byId("batches"));
  show(byId("changes-outcome"), "");
  dialog.showModal();
  await perform(load);
  dialog.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
}

export function offerChanges() {
  onClick("open-changes", () => openChanges());
  onClick("older-batches", () => {
    limit = Math.min(mostRows, 2 * limit);
    perform(load);
  });
  onEntryClick(byId("batches"), "undo", (id) => perform(() => undo(id)));
}
