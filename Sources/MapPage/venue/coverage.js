// Where the shown floor has been surveyed, and where too thinly.

import { readIfChanged } from "../registry/api.js";
import { byId, show } from "../common/dom.js";
import { reportFailure } from "../registry/live.js";
import { shifted } from "./shapes.js";
import { state, watch } from "../page/state.js";
import { latestOnly, withRests } from "../common/tasks.js";
import { floorPath, shown, watchVenues } from "./venues.js";
import { addPane, map, place } from "../map/view.js";
import { whole } from "../common/words.js";

/** During a walk, each sighting changes the answer. */
const restMilliseconds = 5000;

addPane("survey", 350);
const layer = L.layerGroup().addTo(map);

let path = "";
let tag = "";

/** @param {Coverage} coverage */
function draw({ cell_size: side, cells }) {
  const half = side / 2;
  /** @type {import("./shapes.js").Pair[]} */
  const square = [[-half, half], [half, half], [half, -half], [-half, -half]];
  layer.clearLayers();
  for (const grade of ["enough", "thin"]) {
    const members = cells.filter(({ thin }) => thin === (grade === "thin"));
    // One shape for each grade, since thousands would make the map slow.
    const squares = members.map(({ center }) => [square.map((to) => place(shifted(center, to)))]);
    const style = { className: `cells ${grade}`, pane: "survey", smoothFactor: 0 };
    if (squares.length) L.polygon(squares, { ...style, interactive: false }).addTo(layer);
    show(byId(`area-${grade}`), `${whole(Math.round(members.length * side ** 2))} m²`);
  }
  byId("coverage").classList.toggle("is-empty", !cells.length);
  byId("coverage").hidden = false;
}

const load = latestOnly(async (signal) => {
  if (!path) return;
  const reply = await readIfChanged(path, tag, { signal });
  const coverage = await reply?.json();
  if (!reply || signal.aborted) return;
  ({ tag } = reply);
  draw(coverage);
});

export const checkCoverage = withRests(restMilliseconds, () => load().catch(reportFailure));

function follow() {
  path = state.survey === "on" && shown.floor ? `${floorPath()}/coverage` : "";
  tag = "";
  layer.clearLayers();
  byId("coverage").hidden = true;
  load().catch(reportFailure);
}

watchVenues(follow);
watch(["survey"], follow);
