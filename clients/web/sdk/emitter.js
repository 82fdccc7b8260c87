/** @template Events */
export class Emitter {
  #target = new EventTarget();

  /**
   * Returns the function that stops listening. A listener that throws harms no other.
   * @template {keyof Events & string} Name
   * @param {Name} name
   * @param {(detail: Events[Name]) => void} listener
   */
  on(name, listener) {
    const handle = (/** @type {any} */ event) => listener(event.detail);
    this.#target.addEventListener(name, handle);
    return () => this.#target.removeEventListener(name, handle);
  }

  /**
   * @protected
   * @param {string} name
   * @param {unknown} [detail]
   */
  emit(name, detail) {
    this.#target.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
