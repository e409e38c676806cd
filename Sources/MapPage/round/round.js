// The maintenance round: all that needs a visit, as sheets to print.

import { chart } from "./chart.js";
import { byId, element, field, onClick, setUsable, show, typed } from "../common/dom.js";
import { gateways, passesFilters } from "../map/gateways.js";
import { attempt } from "../page/notices.js";
import { everyRow, mostRows } from "../registry/pages.js";
import { fetchPicture } from "../venue/plan.js";
import { needingVisit } from "../registry/selection.js";
import { filterFields, filterNames, state } from "../page/state.js";
import { byFloor, stopAtBeacon, stopAtGateway } from "./stops.js";
import { venueName } from "../venue/venues.js";
import { counted, date, shortened, whole } from "../common/words.js";

/** @typedef {ReturnType<typeof byFloor>[number]} Sheet */

const dialog = typed("round", HTMLDialogElement);
/** A stop shows enough properties to find it by, and still fits on a page. */
const mostProperties = 8;
const mostLetters = 120;

/** @param {Sheet} sheet */
function heading({ venue, floor }) {
  const parts = [venueName(venue), floor === undefined ? "No floor" : `Floor ${floor}`];
  const names = parts.flatMap((part) => (part ? [" · ", element("bdi", "", part)] : []));
  return names.slice(1);
}

/**
 * @param {Sheet["stops"][number]} stop
 * @param {boolean} isOnPlan
 */
function lineFor({ number, name, id, uuid, zone, position, properties, reasons }, isOnPlan) {
  const place = position && `${position[1].toFixed(6)}, ${position[0].toFixed(6)}`;
  const where = [
    ...(zone ? [element("p", "", element("bdi", "", zone))] : []),
    ...properties.slice(0, mostProperties).map(([key, text]) => element(
      "p", "", element("small", "", element("bdi", "", shortened(key, mostLetters)), " "),
      element("bdi", "", shortened(text, mostLetters)),
    )),
    ...(isOnPlan ? [] : [element("small", "", place ?? "No position")]),
  ];
  const why = reasons.map(({ label, meaning }) =>
    element("p", "", element("strong", "", label), " ", meaning),
  );
  const device = [element("strong", "", element("bdi", "", name)), element("p", "", id)];
  return element(
    "tr", "",
    element("td", "number", whole(number)),
    element("td", "", ...device, element("code", "", uuid ?? "")),
    element("td", "", ...where),
    element("td", "", ...why),
    element("td", "", element("i", "tick")),
  );
}

/** @param {Sheet} sheet */
async function sectionFor(sheet) {
  const { venue, record, stops } = sheet;
  const { plan, corners } = record ?? {};
  const picture = venue && record && corners && (await fetchPicture(venue, record));
  const drawing = picture && plan && corners ? chart(picture, plan, corners, stops) : undefined;
  const titles = ["No.", "Device", "Where", "Why", "Done"];
  // A table's head repeats on each printed page, and so says which floor that page is of.
  const floor = Object.assign(element("th", "floor", ...heading(sheet)), { colSpan: 5 });
  const head = element(
    "thead", "",
    element("tr", "", floor),
    element("tr", "", ...titles.map((text) => element("th", "", text))),
  );
  const numbered = new Set(drawing?.numbered);
  const lines = stops.map((stop) => lineFor(stop, numbered.has(stop.number)));
  const count = element("small", "", counted(stops.length, "stop"));
  return element(
    "section", drawing ? "has-plan" : "",
    element("h3", "", element("span", "", ...heading(sheet)), count),
    ...(drawing ? [drawing.figure] : []),
    element("table", "", element("colgroup", "", ...titles.map(() => element("col", ""))), head,
      element("tbody", "", ...lines)),
  );
}

/** What a reader of the paper could not otherwise know was left out. */
function scope() {
  const chosen = (/** @type {string} */ id) =>
    field(id).querySelector(":checked")?.textContent?.toLowerCase();
  const filters = [
    state.q.trim() && `matching “${state.q.trim()}”`,
    ...filterFields.map(({ name }) => {
      const text = name === "venue" ? venueName(state.venue) : state[name].trim();
      return text && `${name} “${text}”`;
    }),
    state.status && chosen("filter-status"),
    state.flag && chosen("filter-flag"),
    state.own === "on" && "registered",
  ].filter(Boolean);
  const only = filters.length ? ` Only: ${filters.join(", ")}.` : "";
  return `Flagged, or silent for ${chosen("filter-days")}.${only}`;
}

async function prepare() {
  const { rows, isWhole } = await everyRow(needingVisit());
  if (!isWhole) throw new Error(`Over ${whole(mostRows)} need a visit. Choose a venue or a floor.`);
  const asksOfBeacons = filterNames.some((n) => n !== "venue" && n !== "floor" && state[n].trim());
  const offline = asksOfBeacons ? [] : gateways.filter((g) => !g.online && passesFilters(g));
  const stops = [...rows.map(stopAtBeacon), ...offline.map(stopAtGateway)];
  if (!stops.length) throw new Error("Nothing needs a visit.");
  const about = `${date(new Date().toISOString())} · ${counted(stops.length, "stop")}. ${scope()}`;
  const sections = [];
  for (const sheet of byFloor(stops)) sections.push(await sectionFor(sheet));
  show(byId("round-about"), about);
  byId("sheets").replaceChildren(...sections);
  dialog.showModal();
  dialog.scrollTop = 0;
}

export function offerRound() {
  onClick("open-round", async () => {
    setUsable("open-round", false);
    await attempt(prepare);
    setUsable("open-round", true);
  });
  onClick("print-round", () => print());
  dialog.addEventListener("close", () => {
    for (const { src } of dialog.querySelectorAll("img")) URL.revokeObjectURL(src);
    byId("sheets").replaceChildren();
  });
}
