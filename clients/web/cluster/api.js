// Reads the state of the region from the HTTP API.

/**
 * @typedef {"user-center" | "service-center" | "message-router"} Role
 * @typedef {{ id: string, role: Role, state: "up" | "lost", connections: number }} ClusterNode
 *
 * @typedef {object} Reading
 * @property {number} at By the store's clock, which the totals go by too.
 * @property {ClusterNode[]} nodes
 * @property {number} messages
 * @property {number} deliveries
 * @property {number} deliveryMicros
 * @property {number} ticketsWaiting
 */

/** A node with no store answers within 5 s, so only a dead link takes longer. */
const PATIENCE_MS = 6000;

export class WrongKey extends Error {}

/**
 * @param {string} key
 * @returns {Promise<Reading>}
 */
export async function takeReading(key) {
  const [{ nodes = [] }, stats] = await Promise.all([get("v1/nodes", key), get("v1/stats", key)]);
  return {
    at: Number(stats.at),
    nodes: nodes.map(readNode),
    messages: Number(stats.messages ?? 0),
    deliveries: Number(stats.deliveries ?? 0),
    deliveryMicros: Number(stats.delivery_us ?? 0),
    ticketsWaiting: stats.tickets_waiting ?? 0,
  };
}

/**
 * @param {{ server_id: string, role: string, state: string, connections?: number }} node
 * @returns {ClusterNode}
 */
function readNode({ server_id, role, state, connections = 0 }) {
  return {
    id: server_id,
    role: /** @type {Role} */ (role.replace("NODE_ROLE_", "").replace("_", "-").toLowerCase()),
    state: state === "PEER_STATE_UP" ? "up" : "lost",
    connections,
  };
}

/**
 * @param {string} path
 * @param {string} key
 */
async function get(path, key) {
  // No header can carry anything else, and `fetch` would report that as a network failure.
  if (!/^[ -~]+$/.test(key)) throw new WrongKey();
  const headers = { authorization: `Bearer ${key}` };
  const response = await fetch(path, { headers, cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.status === 401) throw new WrongKey();
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return response.json();
}
