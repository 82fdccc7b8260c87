/** @import {Reading} from "./api.js" */
import { h, setText } from "../shared/dom.js";
import { brand } from "../shared/page.js";
import { takeReading, WrongKey } from "./api.js";
import { NodeMap } from "./node-map.js";
import { Plot } from "./plot.js";
import { t } from "./strings.js";
import { Timeline } from "./timeline.js";

const READING_INTERVAL_MS = 1000;

/** Takes a reading every second, and shows it. */
export class Dashboard {
  #timeline = new Timeline();
  #map = new NodeMap();
  #plots = [new Plot("connections"), new Plot("rate"), new Plot("latency"), new Plot("queue")];
  #link = h("span", { class: "pill link-state", role: "status" }, t("connecting"));
  #isClosed = false;

  /**
   * @param {string} key
   * @param {(problem?: string) => void} onSignOut
   */
  constructor(key, onSignOut) {
    const signOut = h("button", { class: "button", onclick: () => onSignOut() }, t("signOut"));
    const bar = h("header", { class: "top-bar" }, brand(t("page")), this.#link, signOut);
    const plots = h("div", { class: "plots" }, ...this.#plots.map(({ element }) => element));
    this.element = h("div", { class: "dashboard" }, bar, h("main", {}, this.#map.element, plots));
    this.#watch(key, onSignOut);
  }

  close() {
    this.#isClosed = true;
  }

  /**
   * @param {string} key
   * @param {(problem: string) => void} onRefusal
   */
  async #watch(key, onRefusal) {
    while (!this.#isClosed) {
      const due = new Promise((resolve) => setTimeout(resolve, READING_INTERVAL_MS));
      const reading = await takeReading(key).catch((/** @type {Error} */ error) => error);
      if (this.#isClosed) return;
      if (reading instanceof WrongKey) return onRefusal(t("wrongKey"));
      if (reading instanceof Error) this.#showLink("stale");
      else this.#show(reading);
      await due;
    }
  }

  /** @param {Reading} reading */
  #show(reading) {
    this.#timeline.add(reading);
    this.#map.show([...this.#timeline.nodes.values()]);
    for (const plot of this.#plots) plot.show(this.#timeline.samples);
    this.#showLink("live");
  }

  /** @param {"live" | "stale"} state */
  #showLink(state) {
    this.element.dataset.link = state;
    setText(this.#link, t(state));
  }
}
