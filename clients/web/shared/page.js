// What the console and the cluster page have in common.

/** @import {Child} from "./dom.js" */
import { h } from "./dom.js";
import { language } from "./strings.js";

/** Reads the fragment, and removes it from the address bar and from the tab's history. */
export function takeFragment() {
  // A plus in a secret is a plus, and not a space.
  const values = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
  return values;
}

/** @param {string} title */
export function describePage(title) {
  document.title = title;
  document.documentElement.lang = language();
}

/** @param {string} page */
export const brand = (page) =>
  h("h1", { class: "brand" }, h("img", { src: "shared/logo.svg", alt: "" }), "Deskwire ", h("span", {}, page));

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) => h("label", { class: "labelled" }, h("span", {}, label), control);

/**
 * A page with one form on it.
 * @param {{page: string, hint: string, action: string, problem: string, onSubmit: () => void}} form
 * @param {Child[]} fields
 */
export function gate({ page, hint, action, problem, onSubmit }, ...fields) {
  const submit = h("button", { class: "button primary" }, action);
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    onSubmit();
  };
  const alert = problem && h("p", { class: "problem", role: "alert" }, problem);
  const form = h("form", { class: "card", onsubmit }, brand(page), h("p", {}, hint), ...fields, alert, submit);
  return h("main", { class: "gate" }, form);
}
