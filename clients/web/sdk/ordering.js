/** Only what is in the mailbox can come again, by default 10,000 messages at most. */
const REMEMBERED_IDS = 16_384;

/** Runs the tasks of one lane one after another, whether they succeed or fail. */
export class Lanes {
  /** @type {Map<string, Promise<unknown>>} */
  #ends = new Map();

  /**
   * @template Outcome
   * @param {string} lane
   * @param {() => Promise<Outcome>} task
   */
  run(lane, task) {
    const outcome = this.#ends.get(lane)?.then(task) ?? task();
    const end = outcome.catch(() => {});
    this.#ends.set(lane, end);
    end.then(() => this.#ends.get(lane) === end && this.#ends.delete(lane));
    return outcome;
  }
}

export class RecentIds {
  /** @type {Set<string>} */
  #ids = new Set();

  /**
   * Says whether the id is new.
   * @param {string} id
   */
  add(id) {
    if (this.#ids.has(id)) return false;
    const [oldest] = this.#ids.add(id);
    if (this.#ids.size > REMEMBERED_IDS) this.#ids.delete(oldest);
    return true;
  }
}
