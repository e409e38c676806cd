// A gateway's card, on which an editor also names it and puts it in its place.

import { segment } from "../registry/api.js";
import { byId, field, fill, onClick } from "../common/dom.js";
import { gatewayFacts } from "../card/facts.js";
import { gateways, positionOfGateway, refreshGateways, watchGateways } from "../map/gateways.js";
import { notify } from "../page/notices.js";
import { mayEditIn } from "../page/session.js";
import { state, update } from "../page/state.js";
import {
  addGrip, change, mayLeave, onDrag, onSubmit, openTool, perform, sketch, stepBack, tool,
} from "./tools.js";
import { floorAt, followChoice } from "../venue/venues.js";
import { buildingZoom, map, place, positionAt, reveal } from "../map/view.js";

const choice = field("gateway-choice");

/** @type {Gateway} */
let base;
/**
 * Where the user has put it, and not yet saved.
 * @type {{ longitude: number, latitude: number, venue?: string, floor?: string } | undefined}
 */
let moved;

function isRenamed() {
  return field("gateway-name").value.trim() !== (base.name ?? "");
}

/** @param {Gateway} gateway */
function trouble(gateway) {
  return !positionOfGateway(gateway) ? " (not placed)" : gateway.online ? "" : " (offline)";
}

/** Those that need something come first. */
function ranked() {
  return [...gateways].sort((a, b) => Number(!trouble(a)) - Number(!trouble(b)));
}

function draw() {
  const gateway = gateways.find(({ id }) => id === base.id);
  if (!gateway) {
    openTool(undefined);
    return;
  }
  const label = (/** @type {Gateway} */ each) => (each.name ?? each.id) + trouble(each);
  fill(choice, ...ranked().map((each) => new Option(label(each), each.id)));
  choice.value = base.id;
  fill(byId("gateway-facts"), ...gatewayFacts({ ...gateway, ...moved }));
}

/** @param {Position} position */
function moveTo(position) {
  moved = { longitude: position[0], latitude: position[1], ...floorAt(position, base.floor) };
  draw();
}

/** @param {Position} position */
function mark(position) {
  sketch.clearLayers();
  const grip = addGrip("ring", place(position));
  if (!mayEditIn(base.venue)) return;
  onDrag(grip, () => (pointer) => {
    grip.setLatLng(place(pointer));
    moveTo(pointer);
  });
}

/** @param {string} id */
function open(id) {
  const gateway = gateways.find((each) => each.id === id);
  if (!gateway || !mayLeave()) {
    choice.value = base?.id;
    return;
  }
  update({ beacon: "" });
  [base, moved] = [gateway, undefined];
  field("gateway-name").value = gateway.name ?? "";
  document.body.classList.toggle("is-read-only", !mayEditIn(gateway.venue));
  openTool("gateway", {
    leave: () => state.beacon || followChoice(undefined),
    isDirty: () => Boolean(moved) || isRenamed(),
  });
  draw();
  const position = positionOfGateway(gateway);
  if (!position) return;
  if (state.floor && gateway.floor) update({ floor: gateway.floor });
  followChoice(gateway);
  mark(position);
  reveal(position, buildingZoom - 3);
}

/** @param {import("../registry/api.js").Options & { json?: object }} options */
async function send(options) {
  await change(`v1/gateways/${segment(base.id)}`, options);
  await refreshGateways();
  openTool(undefined);
}

async function save() {
  const name = isRenamed() ? field("gateway-name").value.trim() || null : undefined;
  await send({ method: "PATCH", json: { name, ...moved } });
  notify("Saved.");
}

export function startGatewayCard() {
  watchGateways({ chosen: open, changed: () => tool === "gateway" && draw() });
  map.on("click", ({ latlng }) => {
    if (tool !== "gateway" || !mayEditIn(base.venue)) return;
    moveTo(positionAt(latlng));
    mark(positionAt(latlng));
  });
  choice.addEventListener("input", () => {
    open(choice.value);
    choice.focus();
  });
  onClick("show-gateways", () => open(ranked()[0].id));
  onClick("close-gateway", stepBack);
  onClick("delete-gateway", () => {
    const question = "Delete this gateway? If it reports again, it returns with no position.";
    if (confirm(question)) perform(() => send({ method: "DELETE" }));
  });
  onSubmit("gateway", save);
}
