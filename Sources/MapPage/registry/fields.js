// A beacon's fields. `make reference` writes this file from the table in BeaconField.swift.

/**
 * @typedef {object} Fields
 * @property {string} name
 * @property {"planned" | "active" | "retired"} status
 * @property {"surveyed" | "estimated"} [source]
 * @property {number} [accuracy]
 * @property {Position} [heard_at]
 * @property {string} [floor]
 * @property {number} sightings
 * @property {string} [first_seen]
 * @property {string} [last_seen]
 * @property {number} [battery]
 * @property {string[]} [flags]
 * @property {boolean} [photo]
 * @property {Record<string, unknown>} [properties]
 */

/** Those that hold text, apart from the name. */
export const textFields = /** @type {const} */ ([
  { name: "floor", title: "Floor", isOwners: true, isFilter: true },
]);
