// The base map and its credit.

import { byId, element } from "../common/dom.js";
import { notify } from "../page/notices.js";
import { map, maxZoom } from "./view.js";

export function addTiles() {
  const { tiles = "", credit = "" } = document.body.dataset;
  if (!tiles) return;
  // Leaflet would throw on every move.
  const unknown = tiles.match(/\{(?!(?:[xyzsr]|-y)\})[^}]*\}/);
  if (unknown) {
    notify(`There is no base map: the server's --tile-url holds ${unknown[0]}, which is unknown.`);
    return;
  }
  // OpenStreetMap has no tiles beyond zoom 19, so those are enlarged.
  L.tileLayer(tiles, { maxZoom, maxNativeZoom: 19, className: "tiles" }).addTo(map);
  const link = element("a", "", credit);
  link.href = "https://www.openstreetmap.org/copyright";
  link.target = "_blank";
  byId("credit").append(credit.includes("OpenStreetMap") ? link : credit);
  byId("credit").hidden = !credit;
}
