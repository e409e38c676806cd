// What needs a visit, by floor and in an order to walk.

import { mostBadges } from "./chart.js";
import { positionOfGateway } from "../map/gateways.js";
import { concerns } from "../common/health.js";
import { sortedBy } from "../common/order.js";
import { metersBetween } from "../venue/shapes.js";
import { floorNamed, ordinalOf, venueName } from "../venue/venues.js";
import { charge, date, distance, title, valueText } from "../common/words.js";

/**
 * @typedef {object} Stop
 * @property {string} name
 * @property {string} id A beacon's major and minor, or a gateway's id.
 * @property {string} [uuid]
 * @property {string} [venue]
 * @property {string} [floor]
 * @property {string} [zone]
 * @property {Position} [position]
 * @property {[string, string][]} properties
 * @property {{ label: string, meaning: string }[]} reasons
 */

/**
 * Paper cannot be asked for more, so a reason gives its figures.
 * @param {Row} row
 * @returns {Stop}
 */
export function stopAtBeacon(row) {
  const { venue, floor, zone, properties = {}, last_seen: lastSeen, heard_at: heardAt } = row.value;
  const { uuid, major, minor } = row.value;
  const position = row.geometry?.coordinates;
  const away = position && heardAt && distance(metersBetween(position, heardAt));
  const reasons = concerns(row).map(({ label, meaning }) => {
    if (label === "Silent" && lastSeen) return { label, meaning: `Last heard ${date(lastSeen)}.` };
    if (label === "Low battery" && row.value.voltage === undefined) {
      return { label, meaning: `Last reported at ${charge(row.value)}.` };
    }
    if (label !== "Misplaced" || !away) return { label, meaning };
    return { label, meaning: `It is heard ${away} from where it was surveyed.` };
  });
  return {
    name: title(row), id: `${major}:${minor}`, uuid, venue, floor, zone, position, reasons,
    properties: Object.entries(properties).map(([name, value]) => [name, valueText(value)]),
  };
}

/**
 * @param {Gateway} gateway
 * @returns {Stop}
 */
export function stopAtGateway(gateway) {
  const { id, name = id, venue, floor, last_seen: lastSeen } = gateway;
  const meaning = lastSeen ? `Last heard ${date(lastSeen)}.` : "It has never been heard.";
  const reasons = [{ label: "Gateway offline", meaning }];
  return { name, id, venue, floor, position: positionOfGateway(gateway), properties: [], reasons };
}

/**
 * From the plan's top left, always to the nearest stop, so that near numbers lie together.
 * @param {Stop[]} stops
 * @param {Position} start
 */
function walked(stops, start) {
  const left = stops.flatMap((stop) => (stop.position ? [{ stop, at: stop.position }] : []));
  const order = [];
  for (let here = start; left.length; ) {
    const meters = left.map(({ at }) => metersBetween(here, at));
    const [next] = left.splice(meters.indexOf(Math.min(...meters)), 1);
    order.push(next.stop);
    here = next.at;
  }
  return [...order, ...stops.filter(({ position }) => !position)];
}

/**
 * Each venue's floors from the lowest up, with the stops numbered throughout.
 * @param {Stop[]} stops
 */
export function byFloor(stops) {
  /** @type {Map<string, Stop[]>} */
  const groups = new Map();
  const keysOf = (/** @type {Stop} */ stop) =>
    [venueName(stop.venue), stop.venue, ordinalOf(stop), stop.floor, stop.zone, stop.name];
  for (const stop of sortedBy(stops, keysOf)) {
    const key = JSON.stringify([stop.venue, stop.floor]);
    if (!groups.get(key)?.push(stop)) groups.set(key, [stop]);
  }
  let number = 0;
  return [...groups.values()].map((group) => {
    const { venue, floor } = group[0];
    const record = floorNamed(group[0]);
    const start = record?.plan && group.length <= mostBadges && record.corners?.[0];
    const ordered = start ? walked(group, start) : group;
    return { venue, floor, record, stops: ordered.map((stop) => ({ ...stop, number: ++number })) };
  });
}
