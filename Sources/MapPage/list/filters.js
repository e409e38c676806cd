// The search box, the filters and the tabs.

import { byId, field, onClick, textInput, typed } from "../common/dom.js";
import { filterFields, filterNames, noFilters, state, update, watch } from "../page/state.js";

const typingMilliseconds = 200;

// A field with no control of its own in the page gets a plain one.
const textControls = filterFields.map(({ name, title }) => {
  if (!document.getElementById(`filter-${name}`)) {
    const input = Object.assign(textInput("filter", name), { placeholder: title });
    input.setAttribute("aria-label", `Filter by ${name}`);
    byId("filter-status").before(input);
  }
  return /** @type {[typeof name, HTMLInputElement]} */ ([name, field(`filter-${name}`)]);
});

/** @type {[import("../page/state.js").Name, HTMLInputElement | HTMLSelectElement][]} */
const controls = [
  ["q", field("search")],
  ...textControls,
  ["status", field("filter-status")],
  ["flag", field("filter-flag")],
  ["days", field("filter-days")],
];
const tabs = ["view", "all", "visit"];
const ownOnly = typed("filter-own", HTMLInputElement);

let typing = 0;

function apply() {
  clearTimeout(typing);
  update(Object.fromEntries(controls.map(([name, control]) => [name, control.value])));
}

function markControls() {
  for (const [name, control] of controls) {
    if (control.value !== state[name]) control.value = state[name];
    control.classList.toggle("is-set", name !== "days" && state[name] !== "");
  }
  const isNarrowed = filterNames.some((name) => name !== "q" && state[name]);
  byId("more-filters").classList.toggle("is-set", isNarrowed);
}

function markTabs() {
  for (const tab of tabs) byId(`tab-${tab}`).setAttribute("aria-pressed", `${tab === state.list}`);
  byId("silence").hidden = state.list !== "visit";
  ownOnly.checked = state.own === "on";
  byId("spot").hidden = !state.spot || state.list !== "view";
}

/** @param {() => void} goToMatches What Enter does. */
export function startFilters(goToMatches) {
  for (const [, control] of controls) {
    control.addEventListener("input", () => {
      clearTimeout(typing);
      typing = setTimeout(apply, control instanceof HTMLInputElement ? typingMilliseconds : 0);
    });
  }
  byId("filters").addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
    event.preventDefault();
    apply();
    goToMatches();
  });
  for (const list of tabs) onClick(`tab-${list}`, () => update({ list, spot: "" }));
  ownOnly.addEventListener("change", () => update({ own: ownOnly.checked ? "on" : "off" }));
  onClick("leave-spot", () => update({ spot: "" }));
  onClick("clear-filters", () => update(noFilters));
  onClick("more-filters", () => {
    const button = byId("more-filters");
    button.setAttribute("aria-expanded", `${button.getAttribute("aria-expanded") === "false"}`);
  });
  watch(controls.map(([name]) => name), markControls);
  watch(["list", "spot", "own"], markTabs);
  markControls();
  markTabs();
}
