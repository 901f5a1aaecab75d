// Renaming a model, and deleting one or a table.

import { post, remove } from "../shell/api.js";
import { button, field } from "../shell/controls.js";
import { ask, askToDelete } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { t } from "../shell/words.js";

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
    if (!(await askToDelete(t("tables.delete.title", { name }), t(`tables.delete.of.${kind}`)))) return;
    await remove(`tables/${kind}/${id}`);
    ondone();
  }
  return button(t("tables.delete.label", { name }), { icon: "trash", kind: "quiet small icon-only", onclick });
}
