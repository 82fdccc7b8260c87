/** @import {KnownNode, NodeState} from "./timeline.js" */
import { fill, h, setText } from "../shared/dom.js";
import { formatTime } from "../shared/strings.js";
import { formatFigure, t } from "./strings.js";
import { drawing, svg } from "./svg.js";
import { STATES_KEPT } from "./timeline.js";

const STEP = 10;
/** One reading's stretch of a pulse line, `STEP` wide. */
const STROKES = { up: "h3l1.2-11 1.6 17 1.2-6h3", lost: "h10", gone: "h10" };

/** The nodes on either side of the bus that joins them. */
export class NodeMap {
  #summary = h("span", { role: "status" });
  #userSide = h("ul", { class: "user-side" });
  #deskSide = h("ul");
  element = h(
    "section",
    { class: "card nodes" },
    h("header", {}, h("h2", {}, t("nodes")), this.#summary),
    h("div", { class: "map" }, this.#userSide, h("div", { class: "bus" }, h("span", {}, t("bus"))), this.#deskSide),
  );

  /** @param {KnownNode[]} nodes */
  show(nodes) {
    const sorted = nodes.toSorted((a, b) => b.role.localeCompare(a.role) || a.id.localeCompare(b.id));
    fill(this.#userSide, ...sorted.filter(({ role }) => role === "user-center").map(card));
    fill(this.#deskSide, ...sorted.filter(({ role }) => role !== "user-center").map(card));
    setText(this.#summary, t("nodesUp", nodes.filter(({ state }) => state === "up").length, nodes.length));
  }
}

/** @param {KnownNode} node */
function card(node) {
  const { id, role, state, states } = node;
  return h(
    "li",
    { class: `card node ${state}` },
    h("header", {}, h("h3", { title: id }, id), h("span", { class: "pill" }, t(state))),
    h("p", {}, t(role)),
    pulse(states),
    h("p", {}, detail(node)),
  );
}

/** @param {KnownNode} node */
function detail({ role, state, connections, seenAt }) {
  if (state === "gone") return t("lastSeen", formatTime(seenAt, { timeStyle: "medium" }));
  return role !== "message-router" && t("connected", formatFigure(connections));
}

/** @param {NodeState[]} states Oldest first. */
function pulse(states) {
  const start = (STATES_KEPT - states.length) * STEP;
  const strokes = states.map((state, index) =>
    svg("path", { class: state, d: `M${start + index * STEP} 14${STROKES[state]}` }),
  );
  return drawing(STATES_KEPT * STEP, 24, svg("path", { class: "unknown", d: `M0 14H${start}` }), ...strokes);
}
