// The key, which lives in this tab's storage until the tab closes or the user signs out.

import { authorization, hasStatus, request, useKey } from "../registry/api.js";
import { byId, field, onClick, show, typed } from "../common/dom.js";
import { refreshNow } from "../registry/live.js";
import { explain, notify } from "./notices.js";
import { venueName } from "../venue/venues.js";

const isPrivate = document.body.dataset.private === "true";
const dialog = typed("key-dialog", HTMLDialogElement);
// Several registries may share an origin, each under its own path.
const slot = `key ${location.pathname}`;

/** @type {() => void} */
let onSignedIn = () => {};
let isRequired = false;
/**
 * The venues in which a key that is no admin's may edit.
 * @type {string[]}
 */
let ownVenues = [];

/** A browser may forbid storage; the key then lasts until a reload. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} key
 * @param {string} role
 * @param {string[]} edits
 */
function adopt(key, role, edits = []) {
  useKey(key);
  ownVenues = edits;
  if (key) storage()?.setItem(slot, JSON.stringify([key, role, edits]));
  else storage()?.removeItem(slot);
  document.body.classList.toggle("is-admin", role === "admin");
  document.body.classList.toggle("is-editor", role === "admin" || edits.length > 0);
  byId("sign-in").hidden = Boolean(key);
  byId("sign-out").hidden = !key;
}

export function isAdmin() {
  return document.body.classList.contains("is-admin");
}

/** Whether the key may edit anywhere at all. */
export function isEditor() {
  return document.body.classList.contains("is-editor");
}

/** @param {string | undefined} venue */
export function mayEditIn(venue) {
  return isAdmin() || ownVenues.includes(venue ?? "");
}

/**
 * Only to offer what will work: the server decides.
 * @param {Row} row
 */
export function mayEdit({ value }) {
  return mayEditIn(value.venue);
}

/**
 * The venue that a key for some venues must name when it writes this beacon, or a new one.
 * @param {Row} [row]
 */
export function homeVenue(row) {
  return isAdmin() ? undefined : row?.value.venue ?? ownVenues[0];
}

/**
 * @param {string} reason
 * @param {boolean} required Whether the page can show nothing without a key.
 */
function ask(reason, required) {
  isRequired = required;
  show(byId("key-reason"), reason);
  show(byId("key-problem"), "");
  byId("key-cancel").hidden = required;
  if (!dialog.open) dialog.showModal();
}

/**
 * @param {string} reason
 * @returns {Promise<void>}
 */
function demand(reason) {
  ask(reason, true);
  return new Promise((resolve) => (onSignedIn = resolve));
}

/**
 * Resolves once a key has been given, and so never if the user declines.
 * @param {string} reason
 * @returns {Promise<void>}
 */
export function signIn(reason) {
  ask(reason, false);
  return new Promise((resolve) => (onSignedIn = resolve));
}

async function submit() {
  const key = field("key").value.trim();
  try {
    const reply = await request("map/role", { headers: { Authorization: authorization(key) } });
    const { role, edits } = await reply.json();
    adopt(key, role, edits);
    isRequired = false;
    dialog.close();
    if (!isEditor()) notify(`This key has the role ${role}, and cannot edit.`);
    else if (!isAdmin()) notify(`This key edits in ${ownVenues.map(venueName).join(", ")}.`);
    refreshNow();
    onSignedIn();
  } catch (error) {
    show(byId("key-problem"), explain(error));
    if (hasStatus(error, 401)) typed("key", HTMLInputElement).select();
  }
}

/** The server has refused the key, or the lack of one. Resolves when it is worth asking again. */
export async function askAgain() {
  const hadKey = byId("sign-in").hidden;
  adopt("", "read");
  if (hadKey && !isPrivate) notify("The key no longer works, so you are signed out.");
  else await demand(hadKey ? "The key no longer works." : "This registry needs a key.");
}

/** Resolves when the page may read. */
export async function startSession() {
  const [key, role, edits] = JSON.parse(storage()?.getItem(slot) ?? '["", "read"]');
  adopt(key, role, edits);
  onClick("sign-in", () => signIn("Editing needs a key. It stays in this tab."));
  onClick("sign-out", () => {
    adopt("", "read");
    // Nothing that the key let the page read is to stay on the screen.
    location.reload();
  });
  onClick("key-cancel", () => dialog.close());
  byId("key-form").addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  dialog.addEventListener("close", () => {
    field("key").value = "";
    if (isRequired) dialog.showModal();
  });
  if (isPrivate && !key) await demand("This registry is private. Any of its keys opens the map.");
}
