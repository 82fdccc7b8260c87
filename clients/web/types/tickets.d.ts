export function compareTickets(a: Ticket, b: Ticket): number;
import type { Ticket } from "./types.js";
