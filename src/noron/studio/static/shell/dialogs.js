// Questions that must be answered before going on, such as whether to delete.

import { button } from "./controls.js";
import { h, uniqueId } from "./dom.js";
import { t } from "./words.js";

/** Show what `content(cancelButton)` makes. Resolves to whether a form's button closed it with "yes". */
export function dialog(title, content) {
  const id = uniqueId();
  const cancel = button(t("shell.cancel"), { onclick: () => element.close() });
  const element = h("dialog", { "aria-labelledby": id }, h(".stack", h("h2", { id }, title), content(cancel)));
  document.querySelector(".view").appendChild(element).showModal();
  return new Promise((resolve) => element.addEventListener("close", () => (element.remove(), resolve(element.returnValue === "yes"))));
}

export function ask(title, content, verb, kind) {
  const agree = button(verb, { kind, type: "submit", value: "yes" });
  return dialog(title, (cancel) => h("form.stack", { method: "dialog" }, content, h(".row.answers", cancel, agree)));
}

export const askToDelete = (title, text) => ask(title, text && h("p.muted", text), t("shell.delete"), "danger");
