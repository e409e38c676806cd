// Putting a new device in the place of a dead one.

import { beaconPath, get } from "../registry/api.js";
import { newBatch, offerUndo, post } from "../history/batches.js";
import { byId, element, field, fill, show, typed } from "../common/dom.js";
import { idOf } from "./draft.js";
import { reportFailure } from "../registry/live.js";
import { sortedBy } from "../common/order.js";
import { update } from "../page/state.js";
import { onSubmit } from "../builder/tools.js";
import { ago, title } from "../common/words.js";

const dialog = typed("replacement", HTMLDialogElement);
const identity = ["uuid", "major", "minor"].map((name) => field(`new-${name}`));
const mostSpares = 200;

/** @type {Row} */
let old;

/** @param {(string | number)[]} parts */
function fillIn(parts) {
  identity.forEach((input, index) => (input.value = `${parts[index] ?? ""}`));
}

/**
 * A device that was just switched on has usually been heard already.
 * @param {Row} row
 */
async function offerSpares(row) {
  const yesterday = new Date(Date.now() - 86400000).toISOString();
  const query = { uuid: row.value.uuid, registered: false, seen_after: yesterday };
  const { rows } = await get("v1/beacons", { ...query, limit: mostSpares });
  if (row !== old) return;
  const others = rows.filter(({ id }) => id !== row.id);
  const newest = sortedBy(others, ({ value }) => [Date.parse(value.first_seen ?? "") || 0], -1);
  fill(byId("spares"), new Option("Choose one, or type its id", ""), ...newest.map(
    ({ id, value: { major, minor, first_seen: first } }) =>
      new Option(`${major}:${minor}${first ? `, first heard ${ago(first)}` : ""}`, id),
  ));
  byId("spare-choice").hidden = !newest.length;
}

/** @param {Row} row */
export function askForReplacement(row) {
  old = row;
  fill(byId("replacement-title"), new Text("Replace "), element("bdi", "", title(row)));
  show(byId("replacement-problem"), "");
  byId("spare-choice").hidden = true;
  fillIn([row.value.uuid, row.value.major]);
  dialog.showModal();
  offerSpares(row).catch(reportFailure);
}

field("spares").addEventListener("input", () => {
  if (field("spares").value) fillIn(field("spares").value.split(":"));
});
onSubmit("replacement-form", async () => {
  const body = JSON.stringify({ with: idOf(identity.map(({ value }) => value)) });
  const batch = newBatch(`replace ${title(old)}`);
  /** @type {Row} */
  const { id } = await post(`${beaconPath(old.id)}/replace`, body, { headers: batch.headers });
  dialog.close();
  update({ beacon: id });
  offerUndo("Replaced. The old device is retired.", batch);
});
