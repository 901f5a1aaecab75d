// Step one: how the table was read, and what to predict from it.

import { get } from "../shell/api.js";
import { card, heading } from "../shell/boxes.js";
import { button } from "../shell/controls.js";
import { fill } from "../shell/dom.js";
import { href } from "../shell/router.js";
import { awaiting } from "../shell/states.js";
import { dataTable } from "../shell/table.js";
import { t } from "../shell/words.js";
import { columnList } from "./columns.js";
import { steps, tabs } from "./navigation.js";
import { partsCard } from "./parts.js";
import { howRead, question, rereader } from "./reading.js";
import { trainingForm } from "./settings.js";
import { syntheticBadge } from "./start.js";
import { trainingNotices } from "./training.js";

export async function tablePage(root, { id }, signal) {
  const [first, running] = await Promise.all([get(`tables/sheets/${id}`), trainingNotices(signal)]);
  const reread = rereader(`tables/sheets/${id}`, show);
  const another = button(t("tables.predictions.another"), { href: href("tables") });

  function show(sheet) {
    const size = !sheet.problem && `${t("shell.rows", { count: sheet.rows })} · ${t("tables.table.columns", { count: sheet.columns.length })}`;
    const problem = sheet.problem ?? sheet.columns.find((column) => !column.kind)?.reason;
    const panels = {
      columns: () => card({ title: t("tables.table.read"), text: t("tables.table.check") }, columnList(sheet, reread), howRead(sheet, reread)),
      rows: () => card({}, dataTable({ label: sheet.name, load: (paging) => rows(sheet, paging) })),
      map: () => awaiting(async () => (await import("../explain/map.js")).mapPanel({ table: id, signal })),
    };
    fill(root,
      steps("table"),
      heading({ title: sheet.name, text: size, actions: [syntheticBadge(sheet), sheet.problem && another] }),
      running,
      problem && question(problem, sheet, reread),
      !sheet.problem && trainingForm(sheet),
      partsCard(sheet, reread, async () => show(await get(`tables/sheets/${id}`))),
      !sheet.problem && tabs(t("tables.table.views"), panels),
    );
  }
  show(first);
}

/** Cells are shown as they were written, so a text file's numbers arrive as text, and are aligned by their kind. */
async function rows({ id, columns }, paging) {
  const page = await get(`tables/sheets/${id}/rows`, paging);
  return { ...page, columns: columns.map(({ name, kind }) => ({ name, numeric: kind === "number" })) };
}
