/** @template Events */
export class Emitter<Events> {
    /**
     * Returns the function that stops listening. A listener that throws harms no other.
     * @template {keyof Events & string} Name
     * @param {Name} name
     * @param {(detail: Events[Name]) => void} listener
     */
    on<Name extends keyof Events & string>(name: Name, listener: (detail: Events[Name]) => void): () => void;
    /**
     * @protected
     * @param {string} name
     * @param {unknown} [detail]
     */
    protected emit(name: string, detail?: unknown): void;
    #private;
}
