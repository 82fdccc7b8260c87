/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {SVGElement[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * A drawing that stretches to the size that the style sheet gives it.
 * @param {number} width
 * @param {number} height
 * @param {SVGElement[]} children
 */
export const drawing = (width, height, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" }, ...children);
