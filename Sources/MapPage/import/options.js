// What settles a file that is ambiguous: the flags of `beacon import`, as a form.

import { byId, element, field, fill, show, typed } from "../common/dom.js";
import { homeVenue, mayEditIn } from "../page/session.js";
import { venueOptions } from "../venue/switcher.js";
import { shortened } from "../common/words.js";

const form = typed("import-options", HTMLFormElement);
const mapping = typed("import-mapping", HTMLTextAreaElement);
const settings = typed("import-settings", HTMLDetailsElement);

function mappings() {
  return mapping.value.split("\n").filter((line) => line.trim());
}

export function resetOptions() {
  const venues = venueOptions().filter(({ value }) => mayEditIn(value));
  fill(byId("import-venue"), new Option("As the rows say", ""), ...venues);
  form.reset();
  field("import-venue").value = homeVenue() ?? "";
  settings.open = false;
}

/** @returns {Query} */
export function typedOptions() {
  const texts = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  return { ...Object.fromEntries(texts), column: mappings() };
}

/**
 * Marks the options that these messages name.
 * @param {string[]} messages
 * @param {boolean} isStuck Whether nothing can be imported until one is set.
 */
export function pointOutOptions(messages, isStuck) {
  const flags = new Set(messages.flatMap((message) => message.match(/--[a-z-]+/g) ?? []));
  for (const code of form.querySelectorAll("code")) {
    code.closest("label")?.classList.toggle("is-named", flags.has(code.textContent ?? ""));
  }
  if (isStuck && form.querySelector(".is-named")) settings.open = true;
}

/**
 * @param {FileContents["columns"][number]} column
 * @param {string[]} fields
 */
function chooserFor({ header, use }, fields) {
  const other = fields.includes(use) ? "something else" : use;
  const choices = fields.map((name) => new Option(name));
  const chooser = element("select", "", new Option(other, ""), ...choices);
  chooser.value = fields.includes(use) ? use : "";
  chooser.ariaLabel = `Read ${header} as`;
  chooser.addEventListener("change", () => {
    const { value } = chooser;
    const freed = fields.includes(use) ? [`${use}=`] : [];
    const kept = mappings().filter((line) => ![use, value].includes(line.split("=")[0]));
    mapping.value = [...kept, ...freed, ...(value ? [`${value}=${header}`] : [])].join("\n");
    form.dispatchEvent(new Event("change"));
  });
  return chooser;
}

/** @param {Partial<FileContents>} contents */
export function showColumns({ columns = [], fields = [], kind, reason }) {
  byId("import-columns").hidden = !columns.length;
  show(byId("import-kind"), kind ? `Read as ${kind}, because ${reason}.` : "");
  byId("import-uses").replaceChildren(...columns.map((column) => element(
    "tr", "",
    element("td", "", element("bdi", "", column.header)),
    element("td", "", chooserFor(column, fields)),
    element("td", "", element("bdi", "", shortened(column.example ?? "", 60))),
  )));
}

/** @param {() => void} listener */
export function watchOptions(listener) {
  form.addEventListener("change", listener);
}
