// Importing a file. The server reads it; the page shows what would change, and then sends that.

import { newBatch, post, undoBatch } from "../history/batches.js";
import { byId, element, fill, onClick, setUsable, show, typed } from "../common/dom.js";
import { refreshNow } from "../registry/live.js";
import { explain, notify } from "../page/notices.js";
import {
  pointOutOptions, resetOptions, showColumns, typedOptions, watchOptions,
} from "./options.js";
import { request } from "../registry/api.js";
import { details, forecast, outcome } from "./report.js";
import { isEditor, signIn } from "../page/session.js";
import { latestOnly } from "../common/tasks.js";
import { perform } from "../builder/tools.js";

const mostBytes = 16 << 20;
const slowSeconds = 600;
const dialog = typed("import", HTMLDialogElement);
const chooser = typed("import-file", HTMLInputElement);

/** @type {File} */
let file;
/**
 * What the preview is of.
 * @type {FileContents | undefined}
 */
let previewed;
let batch = newBatch("");

/**
 * The requests that carry a file's items, which stay the text that the server made of them.
 * @param {FileContents} contents
 */
function parcels({ beacons, additions, sightings }) {
  return [
    { kind: /** @type {const} */ ("beacons"), items: beacons, more: "" },
    { kind: /** @type {const} */ ("beacons"), items: additions, more: ',"keep_existing":true' },
    { kind: /** @type {const} */ ("sightings"), items: sightings, more: "" },
  ].filter(({ items }) => items.length).map(({ kind, items, more }) => (
    { kind, items, body: `{"${kind}":[${items.map(({ json }) => json).join()}]${more}}` }
  ));
}

/**
 * @param {FileContents} contents
 * @returns {import("./report.js").Report}
 */
function emptyReport({ refused, repeated, warnings }) {
  return { added: [], edited: [], unchanged: 0, sightings: 0, refused, repeated, warnings };
}

/**
 * @param {import("./report.js").Report} report
 * @param {Receipt} receipt
 * @param {FileItem[]} items
 */
function noteRest(report, { duplicates, rejected }, items) {
  report.unchanged += duplicates;
  const refused = rejected.map(({ index, reason }) => ({ line: items[index].line, reason }));
  report.refused = report.refused.concat(refused);
}

/**
 * @param {FileContents} contents
 * @param {AbortSignal} signal
 */
async function predict(contents, signal) {
  const report = { ...emptyReport(contents), sightings: contents.sightings.length };
  for (const { items, body } of parcels({ ...contents, sightings: [] })) {
    /** @type {Preview} */
    const reply = await post("v1/preview", body, { headers: batch.headers, signal });
    noteRest(report, reply, items);
    for (const change of reply.changes) {
      const { line, json } = items[change.index];
      const list = change.action === "register" ? report.added : report.edited;
      list.push({ ...change, line, name: JSON.parse(json).name });
    }
  }
  return report;
}

/** @param {AbortSignal} signal */
async function read(signal) {
  if (file.size > mostBytes) {
    throw new Error("The file is over the page's limit of 16 MiB. `beacon import` reads it.");
  }
  const body = await file.arrayBuffer().catch(() => {
    throw new Error("This cannot be read: it is a folder, or has changed. Drop the file again.");
  });
  const reply = await request("map/read", {
    method: "POST",
    query: { ...typedOptions(), modified: new Date(file.lastModified).toISOString() },
    headers: { "Content-Type": "application/octet-stream" },
    body,
    signal,
    seconds: slowSeconds,
  });
  return /** @type {FileContents} */ (await reply.json());
}

const preview = latestOnly(async (signal) => {
  previewed = undefined;
  setUsable("run-import", false);
  if (!dialog.open) return;
  show(byId("import-summary"), "Reading…");
  show(byId("import-problem"), "");
  try {
    const contents = await read(signal);
    const report = await predict(contents, signal);
    if (signal.aborted) return;
    const { stopped = "", warnings } = contents;
    showColumns(contents);
    const reasons = report.refused.slice(0, 100).map(({ reason }) => reason);
    pointOutOptions([stopped, ...warnings, ...reasons], Boolean(stopped));
    byId("import-report").replaceChildren(...details(report));
    show(byId("import-summary"), stopped ? "" : forecast(report));
    show(byId("import-problem"), stopped);
    previewed = contents;
    setUsable("run-import", report.added.length + report.edited.length + report.sightings > 0);
  } catch (error) {
    if (signal.aborted) return;
    byId("import-report").replaceChildren();
    show(byId("import-summary"), "");
    show(byId("import-problem"), explain(error));
  }
});

/** @param {boolean} isDone */
function setDone(isDone) {
  dialog.classList.toggle("is-done", isDone);
  byId("undo-import").hidden = true;
  show(byId("close-import"), isDone ? "Close" : "Cancel");
}

/** Sending again after a failure repeats nothing, and stays the same batch. */
async function send() {
  if (!previewed) return;
  const report = emptyReport(previewed);
  const accepted = { beacons: 0, sightings: 0 };
  for (const { kind, items, body } of parcels(previewed)) {
    /** @type {Receipt} */
    const receipt = await post(`v1/${kind}`, body, { headers: batch.headers });
    accepted[kind] += receipt.accepted;
    noteRest(report, receipt, items);
  }
  setDone(true);
  byId("undo-import").hidden = !accepted.beacons;
  show(byId("import-summary"), outcome(accepted, report));
  byId("import-report").replaceChildren(...details(report));
  byId("close-import").focus();
  if (!dialog.open) notify(outcome(accepted, report));
  refreshNow();
}

async function undo() {
  show(byId("import-summary"), await undoBatch(batch.id));
  byId("import-report").replaceChildren();
  byId("undo-import").hidden = true;
  byId("close-import").focus();
}

/** @param {File} chosen */
async function begin(chosen) {
  if (!isEditor()) await signIn("Importing needs a key that may edit.");
  if (!isEditor()) return;
  file = chosen;
  batch = newBatch(`import ${file.name}`);
  fill(byId("import-title"), new Text("Import "), element("bdi", "", file.name));
  byId("import-report").replaceChildren();
  showColumns({});
  resetOptions();
  setDone(false);
  if (!dialog.open) dialog.showModal();
  await preview();
}

/** @param {DragEvent} event */
function carriesFiles({ dataTransfer }) {
  return Boolean(dataTransfer?.types.includes("Files"));
}

function isFree() {
  const isBusy = document.querySelector('dialog[open]:not(#import), #import[aria-busy="true"]');
  return !isBusy && !typed("open-import", HTMLButtonElement).disabled;
}

function acceptDrops() {
  addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    // Otherwise the browser would leave the page for the file.
    event.preventDefault();
    byId("drop").hidden = !isFree();
  });
  addEventListener("dragleave", ({ relatedTarget }) => {
    if (!relatedTarget) byId("drop").hidden = true;
  });
  addEventListener("drop", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    byId("drop").hidden = true;
    const [first, second] = event.dataTransfer?.files ?? [];
    if (!isFree()) notify("Finish what is open, and drop the file again.");
    else if (second) notify("Drop one file at a time.");
    else if (first) begin(first);
  });
}

export function offerImport() {
  acceptDrops();
  onClick("open-import", () => chooser.click());
  chooser.addEventListener("change", () => {
    const chosen = chooser.files?.[0];
    chooser.value = "";
    if (chosen) begin(chosen);
  });
  watchOptions(preview);
  // This stops a reading that is under way.
  dialog.addEventListener("close", () => dialog.open || preview());
  onClick("run-import", () => perform(send));
  onClick("undo-import", () => perform(undo));
}
