// Nothing yet, on its way, gone wrong, and worth knowing.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

const ICONS = { info: "info", good: "check", warning: "alert", danger: "alert" };

export function empty({ icon: picture = "info", title, text, action }) {
  return h(".state", h(".medallion", icon(picture)), h("h3", title), text && h("p", text), action);
}

export const loading = (text = t("shell.loading")) => h(".state.loading", { role: "status" }, h(".spinner"), h("p", text));

/** `tone` is info, good, warning or danger. */
export function notice(content, tone = "info", action = null) {
  return h(".notice", { class: tone, role: tone === "danger" && "alert" }, icon(ICONS[tone]), h("div", content), action);
}

export function failed(error, retry) {
  return notice(error.message, "danger", retry && h("button.button.small", { type: "button", onclick: retry }, t("shell.retry")));
}

/** An element that is loading until `make` has given its children, or else says why not and offers to try again. */
export function awaiting(make, text) {
  const element = h(".stack");
  async function attempt() {
    fill(element, loading(text));
    try {
      fill(element, await make());
    } catch (error) {
      if (error.name !== "Error") console.error(error); // A fault of the page's, and no message of the server's.
      fill(element, failed(error, attempt));
    }
  }
  attempt();
  return element;
}

/** A passing message, which stays long enough to be read. */
export function toast(text, tone = "good") {
  const element = notice(text, tone);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), 3000 + 60 * text.length);
}
