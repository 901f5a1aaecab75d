// The first page: three ways to bring a table, then the models and tables that the studio keeps.

import { get, post, upload } from "../shell/api.js";
import { badge, card, heading } from "../shell/boxes.js";
import { button, dropZone } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { go, href } from "../shell/router.js";
import { t } from "../shell/words.js";
import { databaseButton } from "./database.js";
import { deleteButton } from "./housekeeping.js";
import { modelList } from "./model-list.js";
import { together } from "./parts.js";
import { trainingNotices } from "./training.js";

export const isModelFile = ({ name }) => name.toLowerCase().endsWith(".noron");
export const syntheticBadge = ({ synthetic }) => synthetic && badge(t("tables.synthetic"), "warning");

export async function startPage(root, params, signal) {
  const [sources, models, running] = await Promise.all([get("tables/sources"), get("tables/models"), trainingNotices(signal)]);
  const refresh = () => startPage(root, params, signal);
  const sample = button(t("tables.start.sample"), { icon: "table", onclick: async () => open(await post("tables/samples/last-year")) });
  fill(root,
    heading({ title: t("tables.start.title"), text: t("tables.start.text") }),
    running,
    dropZone({ title: t("tables.start.drop"), hint: t("tables.start.forms"), onfiles: openDropped }),
    h(".grid.tables-ways",
      card({ title: t("tables.start.no-sheet"), text: t("tables.start.sample-text"), actions: sample }),
      card({ title: t("tables.start.in-database"), text: t("tables.start.database-text"), actions: databaseButton(sources.databases, open) })),
    models.length > 0 && modelList(models, refresh),
    sources.files.length > 0 && card({ title: t("tables.start.tables") }, h("ul.tables-list", sources.files.map((file) => fileItem(file, refresh)))),
  );
}

async function openDropped(files) {
  const tables = files.filter((file) => !isModelFile(file));
  for (const file of files.filter(isModelFile)) await open(await upload(file));
  if (tables.length) await open(await together("tables/together", tables));
}

async function open(file) {
  if (isModelFile(file)) go("tables/model", { id: (await post(`tables/sheets/${file.id}/as-model`)).id });
  else go("tables/table", { id: file.id });
}

function fileItem(file, refresh) {
  const name = isModelFile(file)
    ? [h("span.clip", file.name), button(t("tables.start.open-model"), { kind: "small", onclick: () => open(file) })]
    : h("a.clip", { href: href("tables/table", { id: file.id }) }, file.name);
  return h("li", icon("file"), h(".row.tables-grow", name, syntheticBadge(file)), !file.given && deleteButton("sheets", file, refresh));
}
