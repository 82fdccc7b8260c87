export { Client } from "./client.js";
export { Conversation } from "./conversation.js";
export { EngineerClient } from "./engineer.js";
export { DeskwireError } from "./errors.js";
export { requestGuest } from "./http.js";
export { compareTickets } from "./tickets.js";
export * from "./types.js";
