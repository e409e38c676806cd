// Finding and making elements. Strings only ever become text nodes.

export const svgNamespace = "http://www.w3.org/2000/svg";

/** @param {string} id */
export function byId(id) {
  return typed(id, HTMLElement);
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function typed(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${kind.name} #${id}.`);
  return found;
}

/** @param {string} id */
export function field(id) {
  const found = byId(id);
  return found instanceof HTMLSelectElement ? found : typed(id, HTMLInputElement);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} name One of the page's symbols. */
export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS(svgNamespace, tag));
  use.setAttribute("href", `#i-${name}`);
  svg.append(use);
  return svg;
}

/**
 * Shows an element with this text, or hides it if there is none.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function show(target, text) {
  // A screen reader would announce the same text again.
  if (target.textContent !== text) target.textContent = text;
  target.hidden = !text;
}

/**
 * Replaces the children unless they are the same, so that a live update keeps selected text.
 * @param {HTMLElement} target
 * @param {Node[]} children
 */
export function fill(target, ...children) {
  const old = target.childNodes;
  const isSame = old.length === children.length && children.every((n, i) => n.isEqualNode(old[i]));
  if (!isSame) target.replaceChildren(...children);
}

/**
 * Unlike `disabled`, this leaves the keyboard's focus on the button.
 * @param {string} id
 * @param {boolean} isUsable
 */
export function setUsable(id, isUsable) {
  byId(id).setAttribute("aria-disabled", String(!isUsable));
}

/**
 * @param {string} id
 * @param {() => unknown} action
 */
export function onClick(id, action) {
  const button = byId(id);
  button.addEventListener("click", () => {
    if (button.getAttribute("aria-disabled") !== "true") action();
  });
}

/**
 * An input for one of a beacon's text fields. A datalist named as `floors` is suggests its values.
 * @param {string} purpose
 * @param {string} name
 */
export function textInput(purpose, name) {
  const input = element("input", "");
  Object.assign(input, { id: `${purpose}-${name}`, maxLength: 1000 });
  input.setAttribute("list", `${name}s`);
  return input;
}
