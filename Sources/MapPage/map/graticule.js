// Meridians and parallels beneath the tiles, so that a map without tiles still says where it is.

import { byId, element } from "../common/dom.js";
import { near } from "./geo.js";
import { map, viewBox } from "./view.js";

const leastPixels = 110;
const steps = [-6, -5, -4, -3, -2, -1, 0]
  .flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power))
  .concat(10, 15, 30, 60, 90);

/**
 * Round values from `low` to `high`, at least `least` apart, each with its count of decimals.
 * @param {number} low
 * @param {number} high
 * @param {number} least
 */
function ticks(low, high, least) {
  const step = steps.find((candidate) => candidate >= least) ?? 180;
  const digits = Math.max(0, Math.ceil(-Math.log10(step) - 0.01));
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => ({ degrees: (first + index) * step, digits }));
}

/**
 * @param {number} degrees
 * @param {number} digits
 * @param {string} sides The letters for above and below zero.
 */
function label(degrees, digits, sides) {
  const size = Math.abs(degrees).toFixed(digits);
  return `${size}°${Number(size) % 180 === 0 ? "" : sides[degrees > 0 ? 0 : 1]}`;
}

function draw() {
  const [west, south, east, north] = viewBox();
  const spacing = (leastPixels * 360) / (256 * 2 ** map.getZoom());
  const meridians = ticks(west, east, spacing).map(({ degrees, digits }) => {
    const line = element("div", "meridian", label(near(degrees, 0), digits, "EW"));
    line.style.left = `${map.latLngToContainerPoint([0, degrees]).x}px`;
    return line;
  });
  // The centre can be dragged beyond the world's edge, where the stretch has no bound.
  const stretch = Math.cos((Math.min(Math.abs(map.getCenter().lat), 85) * Math.PI) / 180);
  const parallels = ticks(Math.max(south, -85), Math.min(north, 85), spacing * stretch).map(
    ({ degrees, digits }) => {
      const { y } = map.latLngToContainerPoint([degrees, 0]);
      // The top belongs to the meridians' labels and the zoom buttons, the bottom to the legend.
      const hasRoom = y > 150 && y < map.getSize().y - 64;
      const line = element("div", "parallel", hasRoom ? label(degrees, digits, "NS") : "");
      line.hidden = y < 20;
      line.style.top = `${y}px`;
      return line;
    },
  );
  byId("graticule").replaceChildren(...meridians, ...parallels);
}

export function addGraticule() {
  map.on("move resize viewreset", draw);
  draw();
}
