// A beacon's record as the text of a form, and that text as an edit.

import { textFields } from "../registry/fields.js";
import { oneLine } from "../common/words.js";

/** @typedef {Record<string, string>} Draft */

export const ownersTexts = textFields.filter(({ isOwners }) => isOwners);
const texts = ["name", ...ownersTexts.map(({ name }) => name)];
export const draftFields = [...texts, "status", "mobile", "latitude", "longitude"];

/**
 * @param {Row | undefined} row
 * @returns {Draft}
 */
export function draftOf(row) {
  const surveyed = row?.value.source === "surveyed" ? row.geometry?.coordinates : undefined;
  return {
    name: row?.value.name === row?.id ? "" : oneLine(row?.value.name),
    ...Object.fromEntries(ownersTexts.map(({ name }) => [name, oneLine(row?.value[name])])),
    status: row?.value.status ?? "active",
    mobile: row?.value.mobile ? "true" : "false",
    latitude: surveyed ? `${surveyed[1]}` : "",
    longitude: surveyed ? `${surveyed[0]}` : "",
  };
}

/**
 * The fields that differ. A latitude and its longitude only ever change together.
 * @param {Draft} before
 * @param {Draft} after
 */
export function differences(before, after) {
  const isMoved = before.latitude !== after.latitude || before.longitude !== after.longitude;
  return draftFields.filter((name) =>
    name === "latitude" || name === "longitude" ? isMoved : before[name] !== after[name],
  );
}

/**
 * Takes a decimal comma, a typographic minus and a degree sign too.
 * @param {string} text
 * @param {string} name
 * @param {number} least
 * @param {number} most
 */
export function numberIn(text, name, least, most) {
  const plain = text.trim().replace(",", ".").replace("−", "-").replace(/°$/, "");
  if (!/^[-+]?\d*\.?\d+(e-\d+)?$/.test(plain) || Number(plain) < least || Number(plain) > most) {
    throw new Error(`The ${name} must be a number from ${least} to ${most}.`);
  }
  return Number(plain);
}

/**
 * Throws if the text is no position.
 * @param {Draft} draft
 * @returns {Position | undefined}
 */
export function positionOf({ latitude, longitude }) {
  if (!latitude.trim() && !longitude.trim()) return undefined;
  const north = numberIn(latitude, "latitude", -90, 90);
  return [numberIn(longitude, "longitude", -180, 180), north];
}

/**
 * The body of a write that sets only what has changed.
 * @param {Draft} before
 * @param {Draft} after
 */
export function editBetween(before, after) {
  const [longitude, latitude] = positionOf(after) ?? [null, null];
  /** @type {Record<string, unknown>} */
  const values = { status: after.status, mobile: after.mobile === "true", latitude, longitude };
  for (const name of texts) values[name] = after[name].trim() || null;
  return Object.fromEntries(differences(before, after).map((key) => [key, values[key]]));
}

/**
 * Throws if these make no beacon's id.
 * @param {string[]} parts The UUID, the major and the minor.
 */
export function idOf([uuid, ...numbers]) {
  const digits = uuid.replace(/[-{}\s]/g, "");
  if (!/^[\da-f]{32}$/i.test(digits)) throw new Error("The UUID must have 32 hexadecimal digits.");
  numbers.forEach((text, index) => {
    if (/^\d+$/.test(text.trim()) && Number(text) <= 65535) return;
    throw new Error(`The ${["major", "minor"][index]} must be a whole number from 0 to 65535.`);
  });
  return [digits, ...numbers.map(Number)].join(":");
}
