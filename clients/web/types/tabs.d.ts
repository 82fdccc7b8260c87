/**
 * @typedef {object} Member
 * @property {(leads: boolean) => void} onRole
 * @property {() => void} onRollCall The leader is asked to say how things stand.
 * @property {(note: any, isOwn: boolean) => void} onNote
 */
/**
 * Picks one leader among a browser's tabs, and carries notes between them. Web Locks would not do: plain-http pages
 * lack them, and a frozen tab keeps its lock. The followers ask and the leader answers, because a hidden tab's timers
 * are slowed and its messages are not.
 */
export class Tabs {
    /**
     * @param {Shelf} shelf
     * @param {Member} member
     */
    constructor(shelf: Shelf, member: Member);
    /**
     * To every tab, this one last.
     * @param {object} note
     */
    post(note: object): void;
    callRoll(): void;
    leave(): void;
    #private;
}
export type Member = {
    onRole: (leads: boolean) => void;
    /**
     * The leader is asked to say how things stand.
     */
    onRollCall: () => void;
    onNote: (note: any, isOwn: boolean) => void;
};
import type { Shelf } from "./storage.js";
