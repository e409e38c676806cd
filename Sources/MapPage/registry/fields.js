// A beacon's fields. `make reference` writes this file from the table in BeaconField.swift.

/**
 * @typedef {object} Fields
 * @property {string} name
 * @property {"planned" | "active" | "retired"} status
 * @property {boolean} [mobile]
 * @property {"surveyed" | "estimated"} [source]
 * @property {number} [accuracy]
 * @property {Position} [heard_at]
 * @property {string} [venue]
 * @property {string} [floor]
 * @property {string} [zone]
 * @property {number} sightings
 * @property {string} [first_seen]
 * @property {string} [last_seen]
 * @property {number} [battery]
 * @property {number} [voltage]
 * @property {string[]} [flags]
 * @property {boolean} [photo]
 * @property {Record<string, unknown>} [properties]
 */

/** Those that hold text, apart from the name. */
export const textFields = /** @type {const} */ ([
  { name: "venue", title: "Venue", isOwners: true, isFilter: true },
  { name: "floor", title: "Floor", isOwners: true, isFilter: true },
  { name: "zone", title: "Zone", isOwners: false, isFilter: true },
]);
