// The controls that choose a venue, a floor, and what is drawn on it.

import { byId, element, field, fill, onClick, show } from "../common/dom.js";
import { state, update, watch } from "../page/state.js";
import { enter, frameShown, shown, venues, venueWith, watchVenues } from "./venues.js";

const switcher = byId("switcher");

/**
 * @param {string} label
 * @param {string} floor
 */
function floorButton(label, floor) {
  const button = element("button", "", element("bdi", "", label));
  Object.assign(button, { value: floor, title: floor ? `Floor ${floor}` : "All floors" });
  button.setAttribute("aria-label", button.title);
  return button;
}

/** The highest floor is at the top, as in a lift. */
function drawFloors() {
  const floors = (shown.venue?.floors ?? []).map(({ floor }) => floor).reverse();
  const buttons = () => [...switcher.querySelectorAll("button")];
  // The buttons stay while the floors do, and so keep the focus.
  if (JSON.stringify(buttons().map(({ value }) => value)) !== JSON.stringify(["", ...floors])) {
    switcher.replaceChildren(floorButton("All", ""), ...floors.map((f) => floorButton(f, f)));
  }
  switcher.hidden = !floors.length;
  for (const button of buttons()) {
    const isDrawn = button.value === shown.floor?.floor;
    button.setAttribute("aria-pressed", `${button.value === state.floor.trim()}`);
    if (isDrawn && !button.classList.contains("is-drawn")) {
      button.scrollIntoView({ block: "nearest" });
    }
    button.classList.toggle("is-drawn", isDrawn);
  }
}

function drawBar() {
  const { venue, floor } = shown;
  byId("venue-bar").hidden = !venue;
  document.body.classList.toggle("is-indoors", Boolean(venue));
  show(byId("venue-name"), venue?.name ?? "");
  byId("provisional").hidden = !floor?.provisional;
  byId("toggle-zones").hidden = !floor?.zones;
  byId("toggle-zones").setAttribute("aria-pressed", `${state.zones === "on"}`);
  byId("toggle-survey").hidden = !floor;
  byId("toggle-survey").setAttribute("aria-pressed", `${state.survey === "on"}`);
}

/** Every venue as an option, by name. */
export function venueOptions() {
  const order = new Intl.Collator("en", { numeric: true });
  const sorted = [...venues].sort((first, second) => order.compare(first.name, second.name));
  return sorted.map(({ id, name }) => new Option(name, id));
}

function offerVenues() {
  const filter = field("filter-venue");
  // A link may name one that is gone, and the filter must still show that it is set.
  const gone = state.venue && !venueWith(state.venue) ? [new Option(state.venue)] : [];
  fill(filter, new Option("Any venue", ""), ...venueOptions(), ...gone);
  filter.value = state.venue;
  fill(byId("venues"), ...venueOptions());
  document.body.classList.toggle("has-venues", Boolean(venues.length || state.venue || state.zone));
}

function draw() {
  drawFloors();
  drawBar();
  offerVenues();
}

export function startSwitcher() {
  switcher.addEventListener("click", ({ target }) => {
    const button = target instanceof Element && target.closest("button");
    if (button) update({ floor: button.value, zone: "", spot: "" });
  });
  field("filter-venue").addEventListener("input", () => {
    update({ venue: field("filter-venue").value });
    const venue = venueWith(state.venue);
    if (venue) enter(venue);
  });
  onClick("venue-name", frameShown);
  onClick("toggle-zones", () => update({ zones: state.zones === "on" ? "off" : "on" }));
  onClick("toggle-survey", () => update({ survey: state.survey === "on" ? "off" : "on" }));
  watchVenues(draw);
  watch(["venue", "floor", "zone", "zones", "survey"], draw);
  draw();
}
