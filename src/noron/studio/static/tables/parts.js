// The files and sheets that make one table: which were stacked, and which are related to them.

import { post, upload } from "../shell/api.js";
import { badge, card } from "../shell/boxes.js";
import { button, field, select } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { go } from "../shell/router.js";
import { toast } from "../shell/states.js";
import { t } from "../shell/words.js";
import { sheetChooser } from "./reading.js";

/** Upload files, have the route at `path` put them together, and return the main one. */
export async function together(path, files) {
  const kept = await Promise.all(files.map(upload));
  return post(path, kept.map(({ id }) => id));
}

export function partsCard(sheet, reread, refresh) {
  const { id, parts, pieces = [] } = sheet;
  const hasSheets = !sheet.problem && sheet.choices.sheet?.length > 1;
  if (!hasSheets && !parts.length && !pieces.length) return null;
  const files = [...new Set([id, ...parts.map((part) => part.id)])];

  function item(part) {
    const roles = [[null, "unused"], ...(part.sheet ? [] : [["stacked", "stacked"]]), ["related", "related"]];
    const choose = (role) => post(`tables/sheets/${id}/parts`, parts.map((each) => (each === part ? { ...each, role } : each)))
      .then(refresh, (error) => toast(error.message, "danger"));
    const promote = async () => go("tables/table", { id: (await post("tables/together", files, { main: part.id })).id });
    return h("li",
      h("span.tables-grow", part.name),
      part.role === "related" && !part.sheet && button(t("tables.parts.make-main"), { kind: "quiet small", onclick: promote }),
      select(roles.map(([role, name]) => [role, t(`tables.parts.role.${name}`)]), part.role, choose, { "aria-label": t("tables.parts.use-of", part) }));
  }
  const stacked = pieces.map(([label, count]) => badge(`${label}: ${t("shell.rows", { count })}`));
  return card({ title: t("tables.parts.title"), text: t("tables.parts.text") },
    hasSheets && h(".fields", field(t("tables.parts.read-from"), sheetChooser(sheet, reread))),
    pieces.length > 0 && h(".row", h("span.muted.small", t("tables.parts.stacked")), stacked),
    parts.length > 0 && h("ul.tables-list.tables-parts", parts.map(item)));
}
