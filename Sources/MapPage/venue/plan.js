// The shown floor's picture, stretched to its corners.

import { readIfChanged, segment } from "../registry/api.js";
import { element } from "../common/dom.js";
import { warp } from "./shapes.js";
import { latestOnly } from "../common/tasks.js";
import { shown, venuePath, watchVenues } from "./venues.js";
import { addPane, map, place } from "../map/view.js";

const slowSeconds = 600;
/** The longer side of a drawing, whose own units may be few, before it is stretched. */
const drawingPixels = 4096;
/** So many pictures are kept, to make a change of floor instant. */
const mostKept = 6;

const pane = addPane("plan", 250);

/**
 * By their tags, the latest last.
 * @type {Map<string, HTMLImageElement>}
 */
const kept = new Map();
/**
 * Corners that an admin is trying.
 * @type {Position[] | undefined}
 */
let trial;

/**
 * A drawing's scripts never run in an `img`. Its `data:` address has no origin, so that one opened
 * in a tab of its own cannot reach the key either.
 * @param {Blob} file
 * @returns {Promise<string>}
 */
async function addressFor(file) {
  if (!file.type.includes("svg")) return URL.createObjectURL(file);
  const reader = new FileReader();
  reader.readAsDataURL(file);
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return String(reader.result);
}

/**
 * @param {Plan} plan
 * @param {Blob} file
 */
async function pictureOf({ type, width, height }, file) {
  const scale = type.includes("svg") ? drawingPixels / Math.max(width, height) : 1;
  const picture = Object.assign(element("img", "plan leaflet-zoom-animated"), {
    src: await addressFor(file),
    alt: "Floor plan",
    width: Math.round(width * scale),
    height: Math.round(height * scale),
  });
  // Decoded beforehand, it does not hold up the map. One too large for that still shows.
  await picture.decode().catch(() => {});
  return picture;
}

/**
 * Resolves to nothing if the floor has no plan.
 * @param {string} venue
 * @param {Floor} floor
 * @param {AbortSignal} [signal]
 */
export async function fetchPicture(venue, { floor, plan }, signal) {
  if (!plan) return undefined;
  const path = `${venuePath(venue)}/floors/${segment(floor)}/plan`;
  const reply = await readIfChanged(path, "", { signal, seconds: slowSeconds });
  return reply && pictureOf(plan, reply.body);
}

/** @param {{ center: L.LatLng, zoom: number }} [goal] Where a zoom that has begun will end. */
function stretch(goal) {
  const picture = kept.get(shown.floor?.plan?.tag ?? "");
  const corners = trial ?? shown.floor?.corners;
  if (!picture || !corners) {
    pane.replaceChildren();
    return;
  }
  const origin = goal
    ? map.project(goal.center, goal.zoom)
      .subtract(map.containerPointToLayerPoint(map.getSize().divideBy(2)))
    : map.getPixelOrigin();
  const points = corners.map((corner) => map.project(place(corner), goal?.zoom).subtract(origin));
  const size = ["width", "height"].map((side) => Number(picture.getAttribute(side)));
  picture.style.transform = warp([size[0], size[1]], points.map(({ x, y }) => [x, y]));
  if (!picture.isConnected) pane.replaceChildren(picture);
}

/** @param {Position[] | undefined} corners Without any, the plan returns to its stored ones. */
export function tryCorners(corners) {
  trial = corners;
  stretch();
}

const load = latestOnly(async (signal) => {
  const { venue, floor } = shown;
  if (!venue || !floor?.plan || kept.has(floor.plan.tag)) return;
  const fetched = await fetchPicture(venue.id, floor, signal);
  if (!fetched) return;
  kept.set(floor.plan.tag, fetched);
  for (const [tag, picture] of [...kept].slice(0, -mostKept)) {
    URL.revokeObjectURL(picture.src);
    kept.delete(tag);
  }
  stretch();
});

let loading = "";

/** A large plan on a slow line is not begun again by each refresh. */
export async function refreshPlan() {
  const tag = shown.floor?.plan?.tag ?? "";
  if (tag === loading) return;
  loading = tag;
  try {
    await load();
  } finally {
    if (loading === tag) loading = "";
  }
}

map.on("zoomanim", stretch);
map.on("zoom viewreset moveend", () => stretch());
watchVenues(() => stretch());
