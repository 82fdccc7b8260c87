/** A burst of messages gets one chime. */
const QUIET_MS = 2000;

/** The sound for news. A browser keeps a page silent until the person has used it. */
export class Chime {
  #playedAt = 0;
  /** @type {AudioContext | undefined} */
  #audio;

  constructor() {
    // Safari starts audio only during a click or a key, and may suspend it again.
    for (const name of ["click", "keydown"]) addEventListener(name, () => this.#startAudio(), { capture: true });
    this.#startAudio();
  }

  play() {
    const audio = this.#audio;
    if (audio?.state !== "running" || Date.now() - this.#playedAt < QUIET_MS) return;
    this.#playedAt = Date.now();
    const now = audio.currentTime;
    const [tone, volume] = [new OscillatorNode(audio, { frequency: 660 }), new GainNode(audio)];
    tone.frequency.setValueAtTime(880, now + 0.1);
    volume.gain.setValueAtTime(0.12, now).exponentialRampToValueAtTime(0.001, now + 0.5);
    tone.connect(volume).connect(audio.destination);
    tone.start();
    tone.stop(now + 0.5);
  }

  #startAudio() {
    if (!navigator.userActivation?.hasBeenActive) return;
    this.#audio ??= new AudioContext();
    if (this.#audio.state !== "running") this.#audio.resume().catch(() => {});
  }
}
