import { fill, h } from "../shared/dom.js";
import { describePage, field, gate, takeFragment } from "../shared/page.js";
import { Dashboard } from "./dashboard.js";
import { t } from "./strings.js";

/** The key opens the whole API, so it is kept only as long as the tab. */
const STORED_KEY = "deskwire api key";

/** @type {Dashboard | undefined} */
let dashboard;

/** @param {string} key */
function signIn(key) {
  sessionStorage.setItem(STORED_KEY, key);
  dashboard?.close();
  dashboard = new Dashboard(key, askForKey);
  fill(document.body, dashboard.element);
}

function askForKey(problem = "") {
  sessionStorage.removeItem(STORED_KEY);
  dashboard?.close();
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const onSubmit = () => signIn(key.value.trim());
  const form = { page: t("page"), hint: t("hint"), action: t("signIn"), problem, onSubmit };
  fill(document.body, gate(form, field(t("key"), key)));
  key.focus();
}

function start() {
  const key = takeFragment().get("key") ?? sessionStorage.getItem(STORED_KEY);
  if (key) signIn(key);
  else askForKey();
}

describePage(`Deskwire ${t("page")}`);
addEventListener("hashchange", start);
start();
