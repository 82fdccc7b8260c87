/** @import {Measure, Sample} from "./timeline.js" */
import { fill, h, setText } from "../shared/dom.js";
import { formatTime } from "../shared/strings.js";
import { formatFigure, formatTick, t } from "./strings.js";
import { drawing, svg } from "./svg.js";
import { KEPT_MS } from "./timeline.js";

const SIZE = 1000;
const MINUTE_MS = 60_000;
/** The line is broken where readings were missed for longer. */
const GAP_MS = 5000;

/** @typedef {[x: number, y: number]} Point */

/** One measure over time, with its latest figure, or the one under the pointer. */
export class Plot {
  #measure;
  /** @type {Sample[]} */
  #samples = [];
  /** @type {number | undefined} From 0 at the left edge to 1 at the right. */
  #pointer;
  #figure = h("strong", {}, formatFigure(null));
  #when = h("span");
  #ticks = h("div", { class: "ticks", "aria-hidden": "true" });
  #since = h("span");
  #area = h("div", { role: "img" });

  /** @param {Measure} measure */
  constructor(measure) {
    this.#measure = measure;
    this.#area.onpointermove = ({ offsetX }) => this.#point(offsetX / this.#area.clientWidth);
    this.#area.onpointerleave = () => this.#point(undefined);
    const times = h("div", { class: "times", "aria-hidden": "true" }, this.#since, h("span", {}, t("now")));
    this.element = h(
      "section",
      { class: `card plot ${measure}` },
      h("header", {}, h("h2", {}, t(measure)), this.#when),
      h("p", {}, this.#figure, ` ${t(`${measure}Unit`)}`),
      h("div", { class: "axes" }, this.#ticks, this.#area, times),
    );
  }

  /** @param {Sample[]} samples Oldest first, and at least one. */
  show(samples) {
    this.#samples = samples;
    const measure = this.#measure;
    const now = samples[samples.length - 1].at;
    const minutes = Math.min(Math.floor((now - samples[0].at) / MINUTE_MS) + 1, KEPT_MS / MINUTE_MS);
    const highest = Math.max(...samples.map((sample) => sample[measure] ?? 0));
    const top = roundUp(highest);
    const xOf = (/** @type {Sample} */ { at }) => SIZE * (1 - (now - at) / (minutes * MINUTE_MS));
    /** @type {(sample: Sample) => Point} */
    const pointOf = (sample) => [xOf(sample), SIZE * (1 - (sample[measure] ?? 0) / top)];

    const pointer = this.#pointer;
    const shown = samples.find((sample) => xOf(sample) >= (pointer ?? 1) * SIZE) ?? samples[samples.length - 1];
    const lines = unbrokenRuns(samples, measure).flatMap((run) => curve(run.map(pointOf)));
    const grid = svg("path", { class: "grid", d: `M0 0H${SIZE}M0 ${SIZE / 2}H${SIZE}M0 ${SIZE}H${SIZE}` });
    const marks = shown[measure] === null ? [] : [svg("path", { class: "mark", d: `M${pointOf(shown)}h0` })];
    fill(this.#area, drawing(SIZE, SIZE, grid, ...lines, ...marks));
    fill(this.#ticks, ...[top, top / 2, 0].map((tick) => h("span", {}, formatTick(tick))));
    this.#area.ariaLabel = t("plot", t(measure), minutes, formatFigure(highest));
    setText(this.#figure, formatFigure(shown[measure]));
    setText(this.#when, pointer === undefined ? "" : formatTime(shown.at, { timeStyle: "medium" }));
    setText(this.#since, t("minutesAgo", minutes));
  }

  /** @param {number | undefined} pointer */
  #point(pointer) {
    this.#pointer = pointer;
    if (this.#samples.length) this.show(this.#samples);
  }
}

/**
 * A round top for the axis, whose half is a whole number too.
 * @param {number} highest
 */
function roundUp(highest) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  return decade * ([2, 4, 6].find((step) => step * decade > highest) ?? 10);
}

/**
 * @param {Sample[]} samples
 * @param {Measure} measure
 */
function unbrokenRuns(samples, measure) {
  /** @type {Sample[][]} */
  const runs = [];
  for (const [index, sample] of samples.entries()) {
    if (sample[measure] === null) continue;
    const previous = samples[index - 1];
    if (!previous || previous[measure] === null || sample.at - previous.at > GAP_MS) runs.push([]);
    runs[runs.length - 1].push(sample);
  }
  return runs;
}

/** @param {Point[]} points A single one shows as a dot. */
function curve(points) {
  const line = `M${points.join("L")}h0`;
  return [
    svg("path", { class: "shade", d: `${line}V${SIZE}H${points[0][0]}z` }),
    svg("path", { class: "line", d: line }),
  ];
}
