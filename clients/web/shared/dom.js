/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element. Strings become text, never markup. An `on…` attribute is a listener, and one that is false or
 * undefined is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  return fill(element, ...children);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
  return parent;
}

/**
 * Leaves an unchanged text alone, so that a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {string} outline A path on a grid of 24 by 24. */
export function icon(outline) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.ariaHidden = "true";
  path.setAttribute("d", outline);
  svg.append(path);
  return svg;
}

/**
 * @param {string} label
 * @param {string} outline
 * @param {(event: MouseEvent) => unknown} onclick
 */
export const iconButton = (label, outline, onclick) =>
  h("button", { type: "button", class: "icon-button", "aria-label": label, title: label, onclick }, icon(outline));

export const CROSS = "M6 6l12 12M18 6 6 18";

/**
 * Whether the key belongs to an input method. Safari ends a composition before the key that ends it, and marks that
 * key only by its code.
 * @param {KeyboardEvent} event
 */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;
