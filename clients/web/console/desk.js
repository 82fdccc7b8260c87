/** @import {EngineerClient} from "../sdk/engineer.js" */
import { Emitter } from "../sdk/emitter.js";
import { Uploads } from "../shared/uploads.js";
import { Inbox } from "./inbox.js";
import { People } from "./people.js";
import { Tickets } from "./tickets.js";

const TIDY_MS = 5000;

/**
 * All that the views show.
 * @extends {Emitter<{change: undefined}>}
 */
export class Desk extends Emitter {
  /** @type {Map<string, Uploads>} */
  uploads = new Map();
  /** @type {string | undefined} Whose conversation is open. */
  openUid;

  /** @param {EngineerClient} client */
  constructor(client) {
    super();
    this.client = client;
    this.people = new People(client);
    this.tickets = new Tickets(client);
    this.inbox = new Inbox(client, this.people, this.tickets);
    const change = () => this.emit("change");
    this.people.on("change", change);
    this.tickets.on("change", change);
    this.inbox.on("change", change);
    client.on("unsent", change);
    setInterval(() => this.#tidy(), TIDY_MS);
  }

  /**
   * They go on, and may fail, while another conversation is open.
   * @param {string} uid
   */
  uploadsTo(uid) {
    const uploads = this.uploads.get(uid) ?? new Uploads(() => this.emit("change"));
    this.uploads.set(uid, uploads);
    return uploads;
  }

  /** Forgets the customers whom no list shows any more, since a console stays open for days. */
  #tidy() {
    const { inbox, tickets, people, uploads, openUid } = this;
    for (const [uid, { isEmpty }] of uploads) if (isEmpty && uid !== openUid) uploads.delete(uid);
    const inUse = new Set([openUid, ...uploads.keys(), ...this.client.unsent.map(({ to }) => to)]);
    const dropped = inbox.trim(inUse);
    const waiting = new Set(tickets.queue.map(({ uid }) => uid));
    for (const uid of [...dropped, ...tickets.uids]) {
      if (inUse.has(uid) || waiting.has(uid) || inbox.find(uid)) continue;
      tickets.forget(uid);
      people.forget(uid);
    }
  }
}
