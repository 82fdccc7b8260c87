// What the page remembers of its readings: each node's recent states, and the figures to plot.

/** @import { ClusterNode, Reading } from "./api.js" */

/**
 * @typedef {"up" | "lost" | "gone"} NodeState
 * @typedef {Omit<ClusterNode, "state"> & { state: NodeState, seenAt: number, states: NodeState[] }} KnownNode
 * @typedef {"connections" | "rate" | "latency" | "queue"} Measure
 * @typedef {{ at: number } & Record<Measure, number | null>} Sample A figure is `null` where it is unknown.
 */

export const KEPT_MS = 10 * 60_000;
export const STATES_KEPT = 14;
const GONE_SHOWN_MS = 2 * 60_000;
/** Nodes add to the totals once a second, so a rate over fewer readings would jitter. */
const READINGS_PER_RATE = 4;

export class Timeline {
  /** @type {Map<string, KnownNode>} */
  nodes = new Map();
  /** @type {Sample[]} */
  samples = [];
  /** @type {Reading[]} */
  #recent = [];

  /** @param {Reading} reading */
  add(reading) {
    this.#recent = [...this.#recent, reading].slice(-READINGS_PER_RATE);
    this.samples = this.samples.filter(({ at }) => at < reading.at && reading.at - at <= KEPT_MS);
    this.samples.push(sampleBetween(this.#recent[0], reading));
    this.#callRoll(reading);
  }

  /** @param {Reading} reading */
  #callRoll({ at, nodes }) {
    const absent = new Map(this.nodes);
    for (const node of nodes) {
      this.#note({ ...node, seenAt: at });
      absent.delete(node.id);
    }
    for (const node of absent.values()) {
      if (at - node.seenAt > GONE_SHOWN_MS) this.nodes.delete(node.id);
      else this.#note({ ...node, state: "gone", connections: 0 });
    }
  }

  /** @param {Omit<KnownNode, "states">} node */
  #note(node) {
    const earlier = this.nodes.get(node.id)?.states ?? [];
    this.nodes.set(node.id, { ...node, states: [...earlier, node.state].slice(-STATES_KEPT) });
  }
}

/**
 * Totals fall only when the store has come back with older data, and then give no rate.
 * @param {Reading} first
 * @param {Reading} last
 * @returns {Sample}
 */
function sampleBetween(first, last) {
  const seconds = (last.at - first.at) / 1000;
  const messages = last.messages - first.messages;
  const deliveries = last.deliveries - first.deliveries;
  const micros = last.deliveryMicros - first.deliveryMicros;
  return {
    at: last.at,
    connections: last.nodes.reduce((sum, node) => sum + node.connections, 0),
    rate: seconds > 0 && messages >= 0 ? messages / seconds : null,
    latency: deliveries > 0 && micros >= 0 ? micros / deliveries / 1000 : null,
    queue: last.ticketsWaiting,
  };
}
