/** @import {EngineerClient} from "../sdk/engineer.js" */
import { Inbox } from "./inbox.js";
import { People } from "./people.js";
import { Tickets } from "./tickets.js";

/** All that the views show. */
export class Desk {
  /** @param {EngineerClient} client */
  constructor(client) {
    this.client = client;
    this.people = new People(client);
    this.tickets = new Tickets(client);
    this.inbox = new Inbox(client, this.people, this.tickets);
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.people.on("change", listener);
    this.tickets.on("change", listener);
    this.inbox.on("change", listener);
    this.client.on("unsent", listener);
  }
}
