// Small pieces that several views show.

/** @import {Content, Status} from "../sdk/types.js" */
import { h } from "../shared/dom.js";
import { formatTime } from "../shared/strings.js";
import { t } from "./strings.js";

const TONES = 6;
const graphemes = new Intl.Segmenter();

/**
 * @param {string} uid Picks the colour.
 * @param {string} name
 */
export function avatar(uid, name) {
  const words = name.trim().split(/\s+/).slice(0, 2);
  const initials = words.map((word) => graphemes.segment(word).containing(0)?.segment ?? "").join("");
  const tone = [...uid].reduce((sum, character) => sum + character.charCodeAt(0), 0) % TONES;
  return h("span", { class: "avatar", "data-tone": tone, "aria-hidden": "true" }, initials.toUpperCase());
}

/** @param {Status} status */
export const statusPill = (status = "STATUS_OFFLINE") => h("span", { class: "pill", "data-status": status }, t(status));

/** @param {Content} content */
export const gist = ({ text, attachment }) => text?.slice(0, 200) ?? attachment?.name ?? "";

/** @type {Map<number, string>} By minute, since a long list asks for each again at every redraw. */
const shortTimes = new Map();
let formattedOn = 0;

/**
 * The time if it is today's, and otherwise the date.
 * @param {number} at
 */
export function shortTime(at) {
  const today = new Date().setHours(0, 0, 0, 0);
  if (today !== formattedOn) shortTimes.clear();
  formattedOn = today;
  const minute = Math.floor(at / 60_000);
  const text = shortTimes.get(minute) ?? formatTime(at, at >= today ? undefined : dateFormat(at));
  shortTimes.set(minute, text);
  return text;
}

/**
 * @param {number} at
 * @returns {Intl.DateTimeFormatOptions}
 */
const dateFormat = (at) =>
  new Date(at).getFullYear() === new Date().getFullYear()
    ? { month: "short", day: "numeric" }
    : { dateStyle: "medium" };

/**
 * Fills `parent` only if what it shows has changed, so that focus and selected text outlive a redraw.
 * @param {HTMLElement} parent
 * @param {(HTMLElement | false | "" | undefined)[]} children Without listeners that differ from one call to the next.
 */
export function update(parent, ...children) {
  const wanted = children.filter((child) => child instanceof HTMLElement);
  const isSame = (/** @type {HTMLElement} */ child, /** @type {number} */ at) => child.isEqualNode(parent.children[at]);
  if (wanted.length !== parent.children.length || !wanted.every(isSame)) parent.replaceChildren(...wanted);
}
