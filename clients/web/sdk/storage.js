/** Not `crypto.randomUUID`, which a plain-http page lacks. */
export const randomId = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => n.toString(36)).join("");

/** JSON values in `localStorage` under a prefix. Where that is blocked or full, they last as long as the page. */
export class Shelf {
  /** @type {Map<string, unknown>} */
  #unsaved = new Map();

  /** @param {string} prefix */
  constructor(prefix) {
    this.prefix = prefix;
  }

  /**
   * @param {string} key
   * @returns {any}
   */
  get(key) {
    try {
      return this.#unsaved.get(key) ?? JSON.parse(localStorage[this.prefix + key]);
    } catch {
      return undefined;
    }
  }

  /**
   * @param {string} key
   * @param {unknown} [value] Removes the key when left out.
   */
  set(key, value) {
    this.#unsaved.delete(key);
    try {
      if (value === undefined) localStorage.removeItem(this.prefix + key);
      else localStorage.setItem(this.prefix + key, JSON.stringify(value));
    } catch {
      if (value !== undefined) this.#unsaved.set(key, value);
    }
  }

  keys() {
    const unsaved = [...this.#unsaved.keys()];
    try {
      const saved = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
      return [...new Set([...unsaved, ...saved.map((key) => key.slice(this.prefix.length))])];
    } catch {
      return unsaved;
    }
  }
}
