/** Not `crypto.randomUUID`, which a plain-http page lacks. */
export const randomId = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => n.toString(36)).join("");

/** JSON values in the browser's storage, under a prefix. Where that is blocked or full, the page keeps them. */
export class Shelf {
  #area;
  /** @type {Map<string, unknown>} */
  #unsaved = new Map();

  /**
   * @param {string} prefix
   * @param {"localStorage" | "sessionStorage"} area
   */
  constructor(prefix, area = "localStorage") {
    this.#area = area;
    this.prefix = prefix;
  }

  /**
   * @param {string} key
   * @returns {any}
   */
  get(key) {
    try {
      return this.#unsaved.get(key) ?? JSON.parse(window[this.#area][this.prefix + key]);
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
      if (value === undefined) window[this.#area].removeItem(this.prefix + key);
      else window[this.#area].setItem(this.prefix + key, JSON.stringify(value));
    } catch {
      if (value !== undefined) this.#unsaved.set(key, value);
    }
  }

  keys() {
    const unsaved = [...this.#unsaved.keys()];
    try {
      const saved = Object.keys(window[this.#area]).filter((key) => key.startsWith(this.prefix));
      return [...new Set([...unsaved, ...saved.map((key) => key.slice(this.prefix.length))])];
    } catch {
      return unsaved;
    }
  }
}
