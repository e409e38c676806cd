// Why a beacon needs a visit.

import { element } from "./dom.js";
import { state } from "../page/state.js";
import { counted } from "./words.js";

/** @type {Record<string, { label: string, meaning: string } | undefined>} */
const flags = {
  low_battery: { label: "Low battery", meaning: "Its battery was last reported at 20% or less." },
  moved: { label: "Moved", meaning: "It used to be heard somewhere else." },
  misplaced: { label: "Misplaced", meaning: "It is heard far from where it was surveyed." },
  shared: { label: "Shared id", meaning: "Several devices broadcast this identity." },
};

/** An active beacon not heard since this time is silent. */
export function silentSince() {
  return new Date(Date.now() - Number(state.days) * 86400000);
}

/**
 * Empty unless the server's `needs_visit_since` would list the beacon.
 * @param {Row} row
 */
export function concerns({ value }) {
  const found = (value.flags ?? []).map((flag) => flags[flag] ?? { label: flag, meaning: "" });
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
  const { source = "unplaced", status } = row.value;
  return element("i", `glyph ${source} ${status}${concerns(row).length ? " attention" : ""}`);
}
