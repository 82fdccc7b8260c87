import { h } from "../shared/dom.js";
import { language, setLanguage } from "../shared/strings.js";
import { Widget } from "./widget.js";

/**
 * The script tag's `data-` attributes, and the server that it came from.
 * @typedef {object} Settings
 * @property {string} url
 * @property {string} [uid]
 * @property {string} [token]
 * @property {string} [identityUrl]
 * @property {string} [queue]
 * @property {string} [title]
 * @property {string} [greeting]
 * @property {string} [lang]
 * @property {string} [theme]
 */

const STYLES = ["../shared/tokens.css", "../shared/chat.css", "widget.css"];

/** @param {Settings} settings */
export async function mount(settings) {
  const sheets = await Promise.all(STYLES.map(loadSheet));
  if (!document.body) await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  if (document.querySelector("deskwire-chat")) return;
  setLanguage(settings.lang || document.documentElement.lang || navigator.language);

  const widget = new Widget(settings);
  const host = document.createElement("deskwire-chat");
  const shadow = host.attachShadow({ mode: "open" });
  shadow.adoptedStyleSheets = sheets;
  shadow.append(h("div", { class: "deskwire", lang: language(), "data-theme": settings.theme }, ...widget.elements));
  // To the page these keys seem to come from outside any field, so its shortcuts would fire.
  for (const name of ["keydown", "keypress", "keyup"]) host.addEventListener(name, (event) => event.stopPropagation());
  document.body.append(Object.assign(host, { open: () => widget.open(), close: () => widget.close() }));
  widget.start();
}

/**
 * A constructed sheet needs no `style-src` in the page's Content-Security-Policy.
 * @param {string} path
 */
async function loadSheet(path) {
  const response = await fetch(new URL(path, import.meta.url));
  return new CSSStyleSheet().replace(await response.text());
}
