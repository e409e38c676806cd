// Where the chosen beacon was heard from, and how loudly.

import { beaconPath, request } from "../registry/api.js";
import { byId, onClick } from "../common/dom.js";
import { attempt } from "../page/notices.js";
import { isAdmin } from "../page/session.js";
import { latestOnly } from "../common/tasks.js";
import { map, place } from "../map/view.js";
import { counted } from "../common/words.js";

const mostSightings = 500;
/** Weakest first, so that the strongest are drawn on top. Size says what colour does. */
const grades = [
  { name: "unknown", from: -Infinity, radius: 3 },
  { name: "weak", from: -200, radius: 3 },
  { name: "fair", from: -80, radius: 4.5 },
  { name: "strong", from: -65, radius: 6 },
];

const dots = L.layerGroup().addTo(map);

let isOn = false;
let hasFailed = false;
/** @type {Row | undefined} */
let chosen;
/** @type {Sighting[]} */
let drawn = [];

/** @param {Sighting} sighting */
function grade({ rssi = 0 }) {
  return rssi >= 0 ? grades[0] : grades.filter(({ from }) => rssi >= from).pop();
}

/** @param {Sighting[]} sightings */
function draw(sightings) {
  drawn = sightings;
  dots.clearLayers();
  for (const level of grades) {
    for (const { longitude, latitude } of sightings.filter((one) => grade(one) === level)) {
      L.circleMarker(place([longitude, latitude]), {
        radius: level.radius,
        className: `signal ${level.name}`,
        interactive: false,
      }).addTo(dots);
    }
  }
}

const load = latestOnly(async (signal) => {
  if (!isOn || !chosen) {
    draw([]);
    byId("evidence").hidden = true;
    return;
  }
  const query = { limit: mostSightings };
  const reply = await request(`${beaconPath(chosen.id)}/sightings`, { query, signal });
  /** @type {{ sightings: Sighting[], next?: string }} */
  const { sightings, next } = await reply.json();
  if (signal.aborted) return;
  draw(sightings);
  const which = `${next ? "its latest " : ""}${counted(sightings.length, "sighting")}`;
  byId("evidence-text").textContent = sightings.length
    ? `The map shows ${which}, by signal:`
    : "No sightings are stored for this beacon.";
  byId("evidence").hidden = false;
});

async function reload() {
  hasFailed = false;
  hasFailed = !(await attempt(load));
}

function toggle() {
  isOn = !isOn;
  byId("toggle-sightings").setAttribute("aria-pressed", `${isOn}`);
  return reload();
}

/** @param {Row | undefined} row */
export function showSightings(row) {
  const isSame = row?.id === chosen?.id && row?.value.sightings === chosen?.value.sightings;
  chosen = row;
  if (isOn && !isAdmin()) toggle();
  else if (!isSame || hasFailed) reload();
}

// The map may have moved to another copy of the world.
map.on("moveend", () => draw(drawn));
onClick("toggle-sightings", async () => {
  await toggle();
  byId("evidence").scrollIntoView({ block: "nearest" });
});
