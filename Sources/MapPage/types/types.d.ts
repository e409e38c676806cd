// What the server sends, as far as the page reads it.

/** Longitude, then latitude. */
type Position = [number, number];
/** West, south, east, north. On the map, longitudes may lie beyond 180 degrees. */
type Box = [number, number, number, number];

interface Row {
  id: string;
  geometry: { coordinates: Position } | null;
  value: import("../registry/fields.js").Fields & { uuid: string; major: number; minor: number };
}

/** A row with the ETag that guards a write to it. */
interface Versioned {
  row: Row;
  tag: string;
}

interface Cluster {
  count: number;
  center: Position;
  bbox: Box;
  needs_visit?: number;
  row?: Row;
}

interface Sighting {
  latitude: number;
  longitude: number;
  rssi?: number;
}

interface Venue {
  id: string;
  name: string;
  origin?: { latitude: number; longitude: number; rotation?: number };
  /** The lowest first. */
  floors: Floor[];
}

interface Floor {
  floor: string;
  ordinal: number;
  /** Clockwise from the plan's top left. */
  corners?: Position[];
  /** The corners give only the plan's scale. */
  provisional?: true;
  plan?: Plan;
  zones: number;
}

interface Plan {
  type: string;
  width: number;
  height: number;
  tag: string;
}

interface Zone {
  type: "Feature";
  properties: { name: string };
  geometry:
    | { type: "Polygon"; coordinates: Position[][] }
    | { type: "MultiPolygon"; coordinates: Position[][][] };
}

interface Coverage {
  cell_size: number;
  cells: { center: Position; thin: boolean }[];
}

interface Gateway {
  id: string;
  name?: string;
  latitude?: number;
  longitude?: number;
  venue?: string;
  floor?: string;
  last_seen?: string;
  online: boolean;
}

interface Stay {
  start: string;
  end: string;
  position: Position;
  floor?: string;
  zone?: string;
  gateway?: string;
}

/** One field of a record, before and after. A property's is `properties.NAME`. */
interface FieldChange {
  field: string;
  from: unknown;
  to: unknown;
}

interface Edit {
  id: number;
  at: string;
  by: string;
  action: string;
  batch?: string;
  undoes?: number;
  fields: FieldChange[];
}

/** Edits that are undone as one. */
interface Batch {
  id: string;
  at: string;
  by: string;
  note?: string;
  changes: number;
}

interface Receipt {
  accepted: number;
  duplicates: number;
  rejected: { index: number; reason: string }[];
}

interface Preview extends Receipt {
  changes: { index: number; document: string; action: string; fields: FieldChange[] }[];
}

/** Of an undo. */
interface Outcome {
  changed: number;
  rejected: { document: string; reason: string }[];
  next?: string;
}

interface FileItem {
  line: number;
  json: string;
}

interface FileContents {
  fields: string[];
  kind?: string;
  reason?: string;
  columns: { header: string; use: string; example?: string }[];
  warnings: string[];
  refused: { line: number; reason: string }[];
  repeated: { line: number; reason: string }[];
  beacons: FileItem[];
  additions: FileItem[];
  sightings: FileItem[];
  stopped?: string;
}

type Query = Record<string, string | string[] | number | boolean | undefined>;

/** What each route answers to GET. */
interface Replies {
  "v1/beacons": { rows: Row[]; next?: string };
  "v1/clusters": { count: number; clusters: Cluster[] };
  "v1/facets": { floors: { venue?: string; floor: string }[]; properties: { name: string }[] };
  "v1/batches": { batches: Batch[]; next?: string };
  "v1/count": { count: number };
  "v1/changes": { update_seq: number; epoch: string };
}
