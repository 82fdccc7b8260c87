// What a person has chosen for this browser.

import { Shelf } from "../sdk/storage.js";
import { setLanguage } from "../shared/strings.js";

/** An empty theme or language follows the system. */
const DEFAULTS = { theme: "", language: "", notifications: false, sound: true, singleKeys: true, details: true };

const shelf = new Shelf("deskwire console ");

/** @returns {typeof DEFAULTS} */
export const preferences = () => ({ ...DEFAULTS, ...shelf.get("preferences") });

/** @param {Partial<typeof DEFAULTS>} changes */
export function prefer(changes) {
  shelf.set("preferences", { ...preferences(), ...changes });
  applyPreferences();
}

export function applyPreferences() {
  const { theme, language } = preferences();
  document.documentElement.dataset.theme = theme;
  setLanguage(language || navigator.language);
}
