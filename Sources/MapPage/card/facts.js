// What the panel says about a beacon, or a gateway.

import { element } from "../common/dom.js";
import { positionOfGateway } from "../map/gateways.js";
import { concerns } from "../common/health.js";
import { ago, capitalized, date, distance, valueText, volts, whole } from "../common/words.js";
import { textFields } from "../registry/fields.js";
import { venueName } from "../venue/venues.js";

/** @typedef {[string, ...(Node | string | undefined)[]]} Fact A term, then what is known of it. */

/** @param {Fact[]} entries */
function table(entries) {
  const cells = entries.flatMap(([term, ...parts]) => {
    const known = parts.flatMap((part) => (part === undefined ? [] : [part]));
    return known.length ? [element("dt", "", term), element("dd", "", ...known)] : [];
  });
  return cells.length ? [element("dl", "", ...cells)] : [];
}

/** @param {Position} position */
function coordinates([longitude, latitude]) {
  return `${latitude.toFixed(6)}, ${longitude.toFixed(6)}`;
}

/**
 * @param {Row} row
 * @returns {Fact}
 */
function placement({ geometry, value }) {
  if (!geometry) return ["Position", "None yet"];
  const within = value.accuracy ? `, within ${distance(value.accuracy)}` : "";
  const source = value.source === "surveyed" ? "Surveyed" : `Estimated${within}`;
  return ["Position", source, element("small", "", coordinates(geometry.coordinates))];
}

/**
 * @param {Row["value"]} value
 * @returns {Fact}
 */
function battery({ battery: percent, voltage }) {
  const level = voltage === undefined ? undefined : volts(voltage);
  if (percent === undefined) return ["Battery", level ?? "Not reported"];
  const meter = element("meter", "");
  Object.assign(meter, { max: 100, low: 21, optimum: 100, value: percent });
  meter.setAttribute("aria-hidden", "true");
  return ["Battery", `${percent}%`, meter, level && element("small", "", level)];
}

/**
 * @param {string | undefined} time
 * @returns {Fact}
 */
function lastSeen(time) {
  if (!time) return ["Last seen", "Never"];
  return ["Last seen", ago(time), element("small", "", date(time))];
}

/** @param {Gateway} gateway */
export function gatewayFacts(gateway) {
  const { id, venue, floor, online } = gateway;
  const position = positionOfGateway(gateway);
  return table([
    ["Status", online ? "Online" : element("span", "tag attention", "Offline")],
    lastSeen(gateway.last_seen),
    ["Venue", venueName(venue)],
    ["Floor", floor],
    ["Position", position ? coordinates(position) : "None yet, so what it hears places nothing"],
    ["Id", element("code", "", id)],
  ]);
}

/** @param {Row} row */
export function facts(row) {
  const { value } = row;
  const texts = { ...value, venue: venueName(value.venue) };
  return [
    ...concerns(row).map(({ label, meaning }) =>
      element("p", "concern", element("strong", "", label), meaning),
    ),
    ...table([
      ["Status", capitalized(value.status), value.mobile ? ", a tag that moves" : undefined],
      ...textFields.map(({ name, title }) => /** @type {Fact} */ ([title, texts[name]])),
      placement(row),
      ["Heard at", value.heard_at && coordinates(value.heard_at)],
    ]),
    ...table(Object.entries(value.properties ?? {}).map(([name, own]) => [name, valueText(own)])),
    ...table([
      lastSeen(value.last_seen),
      ["First seen", value.first_seen && date(value.first_seen)],
      ["Sightings", whole(value.sightings)],
      battery(value),
    ]),
    ...table([
      ["UUID", element("code", "", value.uuid)],
      ["Major", `${value.major}`],
      ["Minor", `${value.minor}`],
    ]),
  ];
}
