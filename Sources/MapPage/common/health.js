// Why a beacon needs a visit.

import { element } from "./dom.js";
import { state } from "../page/state.js";
import { counted, volts } from "./words.js";

/** @type {Record<string, { label: string, meaning: string } | undefined>} */
const flags = {
  low_battery: { label: "Low battery", meaning: "Its battery was last reported at 20% or less." },
  moved: { label: "Moved", meaning: "It used to be heard somewhere else." },
  misplaced: { label: "Misplaced", meaning: "It is heard far from where it was surveyed." },
  shared: { label: "Shared id", meaning: "Several devices broadcast this identity." },
  wandering: { label: "Wandering", meaning: "It keeps moving. If it is meant to, make it a tag." },
};

/**
 * @param {string} flag
 * @param {Row["value"]} value
 */
function describe(flag, { battery = 100, voltage }) {
  const { label, meaning } = flags[flag] ?? { label: flag, meaning: "" };
  if (flag !== "low_battery" || voltage === undefined) return { label, meaning };
  const levels = `${battery <= 20 ? `${battery}% and ` : ""}${volts(voltage)}`;
  return { label, meaning: `Its battery was last reported at ${levels}.` };
}

/** An active beacon not heard since this time is silent. */
export function silentSince() {
  return new Date(Date.now() - Number(state.days) * 86400000);
}

/**
 * Empty unless the server's `needs_visit_since` would list the beacon.
 * @param {Row} row
 */
export function concerns({ value }) {
  const found = (value.flags ?? []).map((flag) => describe(flag, value));
  if (value.status !== "active") return found;
  if (!value.last_seen) {
    found.push({ label: "Never heard", meaning: "It is active, but has no sighting." });
  } else if (new Date(value.last_seen) < silentSince()) {
    const span = counted(Number(state.days), "day");
    found.push({ label: "Silent", meaning: `It has not been heard for over ${span}.` });
  }
  return found;
}

/**
 * The beacon's symbol, on the map and in the list.
 * @param {Row} row
 */
export function glyph(row) {
  const { source = "unplaced", status, mobile } = row.value;
  const kinds = [source, status, mobile && "mobile", concerns(row).length && "attention"];
  return element("i", `glyph ${kinds.filter(Boolean).join(" ")}`);
}
