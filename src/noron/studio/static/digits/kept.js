// The list of trained recognisers.

import { get, remove } from "../shell/api.js";
import { badge, card } from "../shell/boxes.js";
import { button } from "../shell/controls.js";
import { askToDelete } from "../shell/dialogs.js";
import { fill, h } from "../shell/dom.js";
import { download } from "../shell/downloads.js";
import { moment, percent, t } from "../shell/words.js";
import { chosenOf, nameOf, useButton } from "./models.js";

export function scoreOf({ accuracy, accuracy_before: before, held_out: count, synthetic }) {
  if (!count) return t("digits.score.none");
  const key = synthetic ? "digits.score.synthetic" : before == null ? "digits.score" : "digits.score.adapted";
  return t(key, { share: percent(accuracy), before: percent(before), count });
}

/** Returns the `element`, `refresh()` and `has(id)`. It calls its own `ondelete`. */
export async function keptList() {
  const rows = h("ul.digits-kept");
  const list = { element: card({ title: t("digits.models") }, rows), refresh, has: (id) => models.some((model) => model.id === id) };
  let models;

  async function refresh() {
    models = await get("digits/models");
    fill(rows, models.length ? models.toReversed().map(rowOf) : h("li.muted", t("digits.models.none")));
  }
  async function discard(model) {
    if (!(await askToDelete(t("digits.delete.sure", { name: nameOf(model) }), t("digits.delete.text")))) return;
    await remove(`digits/models/${model.id}`);
    list.ondelete();
    await refresh();
  }
  function rowOf(model) {
    const name = nameOf(model);
    const shape = model.kind === "classic" ? t("digits.shape", model.settings) : model.kind === "symbols" && model.symbols.join(" ");
    return h("li",
      h("div",
        h(".row", h("strong", name), model.id === chosenOf(models) && badge(t("digits.chosen"), "accent")),
        h("p.muted.small", scoreOf(model)),
        h("p.muted.small.clip", [moment(model.made), t("digits.models.samples", { count: model.samples }), shape].filter(Boolean).join(" · "))),
      h(".row",
        useButton(model),
        button(t("digits.download", { name }), { icon: "download", kind: "quiet small icon-only", onclick: () => download(`digits/models/${model.id}/download`) }),
        button(t("digits.delete", { name }), { icon: "trash", kind: "quiet small icon-only", onclick: () => discard(model) })));
  }

  await refresh();
  return list;
}
