// Where the chosen tag has stayed: a timeline on its card, and its way across the map.

import { beaconPath, request } from "../registry/api.js";
import { byId, element, field, onClick, show } from "../common/dom.js";
import { gateways } from "../map/gateways.js";
import { attempt } from "../page/notices.js";
import { isAdmin } from "../page/session.js";
import { state, update } from "../page/state.js";
import { latestOnly, withRests } from "../common/tasks.js";
import { shown, watchVenues } from "../venue/venues.js";
import { map, place, reveal } from "../map/view.js";
import { clock, duration, whole } from "../common/words.js";

const mostStays = 1000;
const restMilliseconds = 2000;
const dayMilliseconds = 86400000;

const trail = L.layerGroup().addTo(map);
const list = byId("stays");

let isOn = false;
/** The id of the tag. */
let owner = "";
/** @type {Stay[]} */
let stays = [];
/** The start of the stay that the user has pointed at. */
let picked = "";

/** @param {Stay} stay */
function isHere({ floor }) {
  return !shown.floor || !floor || floor === shown.floor.floor;
}

function drawTrail() {
  trail.clearLayers();
  const style = /** @type {const} */ ({ className: "trail", interactive: false });
  stays.forEach((stay, index) => {
    if (!isHere(stay)) return;
    const next = stays[index + 1];
    if (next && isHere(next)) {
      L.polyline([place(stay.position), place(next.position)], style).addTo(trail);
    }
    const [className, radius] = stay.start === picked ? ["stay picked", 10] : ["stay", 4];
    L.circleMarker(place(stay.position), { ...style, className, radius }).addTo(trail);
  });
}

/** @param {Stay} stay */
function whereabouts({ zone, gateway, position: [longitude, latitude] }) {
  if (zone) return zone;
  if (gateway) return `By ${gateways.find(({ id }) => id === gateway)?.name ?? gateway}`;
  return `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`;
}

/** @param {Stay} stay */
function entry(stay) {
  const length = duration(Date.parse(stay.end) - Date.parse(stay.start));
  const button = element(
    "button", "",
    element("time", "", clock(stay.start)),
    element("bdi", "", whereabouts(stay)),
    element("small", "", [stay.floor && `Floor ${stay.floor}`, length].filter(Boolean).join(" · ")),
  );
  button.value = stay.start;
  button.setAttribute("aria-current", `${stay.start === picked}`);
  button.addEventListener("click", () => {
    picked = stay.start;
    if (!isHere(stay)) update({ floor: stay.floor });
    reveal(stay.position, 0);
    draw();
  });
  return element("li", "", button);
}

function draw() {
  const focused = list.contains(document.activeElement) && document.activeElement;
  list.replaceChildren(...stays.map(entry).reverse());
  for (const button of focused ? list.querySelectorAll("button") : []) {
    if (focused && button.value === focused.getAttribute("value")) {
      button.focus({ preventScroll: true });
    }
  }
  drawTrail();
}

/** The chosen day on this device's clock, or else the last 24 hours. */
function period() {
  const day = field("track-day").value;
  if (!day) return { from: new Date(Date.now() - dayMilliseconds).toISOString() };
  const [from, to] = ["00:00", "23:59:59.999"].map((time) => new Date(`${day}T${time}`));
  return { from: from.toISOString(), to: to.toISOString() };
}

const load = latestOnly(async (signal) => {
  if (!isOn || !owner) return;
  const query = { ...period(), limit: mostStays };
  const page = await (await request(`${beaconPath(owner)}/track`, { query, signal })).json();
  if (signal.aborted) return;
  ({ stays } = page);
  draw();
  const when = query.to ? "that day" : "in the last 24 hours";
  const which = page.next ? `The first ${whole(mostStays)} stays` : "Its stays";
  show(byId("track-text"), stays.length ? `${which} ${when}` : `No stays ${when}`);
  byId("track").hidden = false;
});

const checkAgain = withRests(restMilliseconds, () => attempt(load));

function restart() {
  [stays, picked] = [[], ""];
  draw();
  byId("track").hidden = true;
  byId("toggle-track").setAttribute("aria-pressed", `${isOn}`);
  return attempt(load);
}

/** @param {Row | undefined} row */
export function showTrack(row) {
  const wanted = row?.value.mobile && isAdmin() ? row.id : "";
  byId("toggle-track").hidden = !row?.value.mobile;
  if (wanted === owner) {
    if (isOn && owner) checkAgain();
    return;
  }
  owner = wanted;
  restart();
}

map.on("moveend", drawTrail);
watchVenues(drawTrail);
field("track-day").addEventListener("change", () => {
  if (byId("track").querySelector(":invalid") === null) attempt(load);
});
onClick("toggle-track", async () => {
  isOn = !isOn;
  owner = isAdmin() ? state.beacon : "";
  await restart();
  byId("track").scrollIntoView({ block: "nearest" });
});
