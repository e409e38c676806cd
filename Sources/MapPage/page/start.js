// The entry point. The rest of the page cannot even load without Leaflet.

import { byId, show } from "../common/dom.js";

if ("L" in window) {
  import("./main.js").catch(() => show(byId("fault"), "The page did not load fully. Reload it."));
} else {
  show(
    byId("fault"),
    "Leaflet could not be loaded. Install libjs-leaflet on the server, and restart beacond.",
  );
}
