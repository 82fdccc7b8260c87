/** Runs the tasks of one lane one after another, whether they succeed or fail. */
export class Lanes {
    /**
     * @template Outcome
     * @param {string} lane
     * @param {() => Promise<Outcome>} task
     */
    run<Outcome>(lane: string, task: () => Promise<Outcome>): Promise<Outcome>;
    #private;
}
export class RecentIds {
    /**
     * Says whether the id is new.
     * @param {string} id
     */
    add(id: string): boolean;
    #private;
}
