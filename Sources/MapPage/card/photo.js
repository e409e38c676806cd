// The chosen beacon's installation photo.

import { beaconPath, request } from "../registry/api.js";
import { byId, onClick, show, typed } from "../common/dom.js";
import { refreshNow } from "../registry/live.js";
import { attempt, notify } from "../page/notices.js";
import { state } from "../page/state.js";
import { latestOnly } from "../common/tasks.js";

const mostBytes = 10 << 20;
const slowSeconds = 600;
const image = typed("photo", HTMLImageElement);
const chooser = typed("photo-file", HTMLInputElement);

/** The beacon whose photo is shown. */
let owner = "";
let hasFailed = false;

// An image's own request cannot carry the key.
const load = latestOnly(async (signal) => {
  URL.revokeObjectURL(image.src);
  image.removeAttribute("src");
  image.hidden = true;
  if (!owner) return;
  const { body } = await request(`${beaconPath(owner)}/photo`, { signal, seconds: slowSeconds });
  if (signal.aborted) return;
  image.src = URL.createObjectURL(body);
  image.hidden = false;
});

/** @param {Row | undefined} row */
export async function showPhoto(row) {
  const wanted = row?.value.photo ? row.id : "";
  show(byId("choose-photo"), wanted ? "Replace photo" : "Add photo");
  byId("remove-photo").hidden = !wanted;
  if (wanted === owner && !hasFailed) return;
  owner = wanted;
  hasFailed = false;
  hasFailed = !(await attempt(load));
}

/** @param {File} file */
async function upload(file) {
  if (file.size > mostBytes) throw new Error("The photo is larger than the limit of 10 MiB.");
  const body = new FormData();
  body.set("photo", file, "photo");
  notify("Sending the photo…");
  const path = `${beaconPath(state.beacon)}/photo`;
  await request(path, { method: "POST", body, seconds: slowSeconds });
  notify("The photo is saved.");
  showPhoto(undefined);
  refreshNow();
}

async function remove() {
  if (!confirm("Remove this photo for good?")) return;
  await request(`${beaconPath(owner)}/photo`, { method: "DELETE" });
  refreshNow();
}

onClick("choose-photo", () => chooser.click());
onClick("remove-photo", () => attempt(remove));
chooser.addEventListener("change", () => {
  const file = chooser.files?.[0];
  chooser.value = "";
  if (file) attempt(() => upload(file));
});
