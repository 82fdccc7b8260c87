/** @import {Identity} from "../sdk/types.js" */
import { EngineerClient } from "../sdk/engineer.js";
import { Shelf } from "../sdk/storage.js";
import { fill, h } from "../shared/dom.js";
import { describePage, field, gate, takeFragment } from "../shared/page.js";
import { storedIdentity, storedStatus, storeIdentity, storeStatus } from "./identity.js";
import { applyPreferences } from "./preferences.js";
import { t } from "./strings.js";
import { Workspace } from "./workspace.js";

/** Carries the reason for a sign-out over the reload that follows it. */
const tab = new Shelf("deskwire console ", "sessionStorage");

/** Says whether the address held an identity. */
function adoptLink() {
  const fragment = takeFragment();
  const [uid, token] = [fragment.get("uid"), fragment.get("token")];
  if (uid && token) storeIdentity({ uid, token });
  return Boolean(uid && token);
}

function showSignIn() {
  const { uid: lastUid, code } = tab.get("refusal") ?? {};
  tab.set("refusal");
  const uid = h("input", { value: lastUid, required: true, autocomplete: "username", autocapitalize: "none" });
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const onSubmit = () => {
    const identity = { uid: uid.value.trim(), token: token.value.trim() };
    storeIdentity(identity);
    work(identity);
  };
  const form = { page: t("page"), hint: t("signInHint"), action: t("signIn"), problem: explain(code), onSubmit };
  fill(document.body, gate(form, field(t("uid"), uid), field(t("token"), token)));
  (lastUid ? token : uid).focus();
}

/** @param {string} [code] Why the last session ended. */
function explain(code) {
  if (!code || code === "closed") return "";
  return t(code === "revoked" ? "revoked" : code === "forbidden" ? "notEngineer" : "wrongToken");
}

/** @param {Identity} identity */
function work(identity) {
  // A reload must not bring customers to an engineer who is away.
  const status = storedStatus(identity.uid);
  const client = new EngineerClient({ url: new URL(".", location.href).href, status, ...identity });
  client.on("status", (status) => storeStatus(identity.uid, status));
  // A refusal comes as a change of state too.
  client.connect().catch(() => {});
  client.on("state", (state) => {
    if (state === "closed" && client.error?.code !== "kicked") leave(identity, client.error?.code);
  });
  // A kicked tab has no connection through which to hear of a sign-out in another.
  const followSignOut = () => client.state === "closed" && storedIdentity()?.uid !== identity.uid && location.reload();
  for (const name of ["storage", "pageshow"]) addEventListener(name, followSignOut);
  fill(document.body, new Workspace(client).element);
}

/**
 * Reloads, so that nothing of the customers stays in the page.
 * @param {Identity} identity
 * @param {string} [code]
 */
function leave({ uid, token }, code) {
  // Another tab may have signed in anew, since a refusal or since the sign-out that this one slept through.
  if (code !== "closed" && storedIdentity()?.token === token) {
    storeIdentity();
    storeStatus(uid);
  }
  tab.set("refusal", { uid, code });
  location.reload();
}

applyPreferences();
describePage(`Deskwire ${t("page")}`);
addEventListener("hashchange", () => adoptLink() && location.reload());
adoptLink();
const identity = storedIdentity();
if (identity) work(identity);
else showSignIn();
