// The chosen beacon's installation photo.

import { beaconPath, readIfChanged, request } from "../registry/api.js";
import { byId, onClick, show, typed } from "../common/dom.js";
import { refreshNow } from "../registry/live.js";
import { attempt, notify } from "../page/notices.js";
import { state } from "../page/state.js";
import { latestOnly, withRests } from "../common/tasks.js";

const mostBytes = 10 << 20;
const slowSeconds = 600;
const restMilliseconds = 3000;
const image = typed("photo", HTMLImageElement);
const chooser = typed("photo-file", HTMLInputElement);

/** The beacon whose photo is shown. */
let owner = "";
let tag = "";
let loading = Promise.resolve(true);

// An image's own request cannot carry the key.
const load = latestOnly(async (signal) => {
  if (!owner) return;
  const path = `${beaconPath(owner)}/photo`;
  const reply = await readIfChanged(path, tag, { signal, seconds: slowSeconds });
  if (!reply || signal.aborted) return;
  ({ tag } = reply);
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(reply.body);
  image.hidden = false;
});

// A row is the same after its photo is replaced, so only the photo's own ETag tells.
const checkAgain = withRests(restMilliseconds, async () => {
  await loading;
  await (loading = attempt(load));
});

/** @param {Row | undefined} row */
export function showPhoto(row) {
  const wanted = row?.value.photo ? row.id : "";
  show(byId("choose-photo"), wanted ? "Replace photo" : "Add photo");
  byId("remove-photo").hidden = !wanted;
  if (wanted === owner) {
    if (owner) checkAgain();
    return;
  }
  [owner, tag] = [wanted, ""];
  URL.revokeObjectURL(image.src);
  image.removeAttribute("src");
  image.hidden = true;
  loading = attempt(load);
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
