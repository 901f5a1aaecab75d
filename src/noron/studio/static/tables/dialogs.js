// Questions that must be answered before going on, such as whether to delete.

import { post, remove } from "../shell/api.js";
import { button, field } from "../shell/controls.js";
import { h, uniqueId } from "../shell/dom.js";
import { t } from "../shell/words.js";

/** Show what `content(cancelButton)` makes. Resolves to whether a form's button closed it with "yes". */
export function dialog(title, content) {
  const id = uniqueId();
  const cancel = button(t("tables.cancel"), { onclick: () => element.close() });
  const element = h("dialog.tables-dialog", { "aria-labelledby": id }, h(".stack", h("h2", { id }, title), content(cancel)));
  document.querySelector(".view").appendChild(element).showModal();
  return new Promise((resolve) => element.addEventListener("close", () => (element.remove(), resolve(element.returnValue === "yes"))));
}

function ask(title, content, verb, kind) {
  const agree = button(verb, { kind, type: "submit", value: "yes" });
  return dialog(title, (cancel) => h("form.stack", { method: "dialog" }, content, h(".row.tables-answers", cancel, agree)));
}

export function renameButton(model, ondone) {
  async function onclick() {
    const name = h("input", { value: model.name, required: true, maxlength: 200, pattern: ".*\\S.*", onfocus: () => name.select() });
    if (!(await ask(t("tables.rename.title"), field(t("tables.rename.name"), name), t("tables.rename.verb"), "primary"))) return;
    await post(`tables/models/${model.id}/name`, { name: name.value });
    ondone();
  }
  return button(t("tables.rename.label", model), { icon: "pen", kind: "quiet small icon-only", onclick });
}

/** `kind` is models or sheets. */
export function deleteButton(kind, { id, name }, ondone) {
  async function onclick() {
    const warning = h("p.muted", t(`tables.delete.of.${kind}`));
    if (!(await ask(t("tables.delete.title", { name }), warning, t("tables.delete.verb"), "danger"))) return;
    await remove(`tables/${kind}/${id}`);
    ondone();
  }
  return button(t("tables.delete.label", { name }), { icon: "trash", kind: "quiet small icon-only", onclick });
}
