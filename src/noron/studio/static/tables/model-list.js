// The saved models, of which any two or more can be compared.

import { card } from "../shell/boxes.js";
import { button } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { go, href } from "../shell/router.js";
import { moment, percent, t } from "../shell/words.js";
import { deleteButton, renameButton } from "./housekeeping.js";
import { quantity } from "./scores.js";

export const origin = ({ table }) => table?.name ?? t("tables.models.from-file");

export function modelList(models, refresh) {
  const chosen = new Set();
  const compare = button(t("tables.models.compare"), { icon: "chart", disabled: true, onclick: () => go("tables/compare", { ids: [...chosen].join() }) });
  const several = models.length > 1;

  function item(model) {
    function onchange({ target }) {
      chosen[target.checked ? "add" : "delete"](model.id);
      compare.disabled = chosen.size < 2;
    }
    return h("li",
      several && h("label.check", h("input", { type: "checkbox", "aria-label": t("tables.models.choose", model), onchange })),
      h(".tables-grow", h("a.clip", { href: href("tables/model", { id: model.id }) }, model.name), h("p.muted.small.clip", `${origin(model)} · ${moment(model.made)}`)),
      h("span.numeric", headline(Object.values(model.scores)[0])),
      h(".tables-tools", renameButton(model, refresh), deleteButton("models", model, refresh)));
  }

  const words = { title: t("tables.models.title"), text: several && t("tables.models.text"), actions: several && compare };
  return card(words, h("ul.tables-list", models.map(item)));
}

function headline(score) {
  const { accuracy, mae } = score;
  return accuracy == null ? t("tables.models.off", { miss: quantity(mae, score) }) : t("tables.models.right", { share: percent(accuracy) });
}
