// Reading photos of a mark sheet into one table, to be corrected and then downloaded or trained on.

import { get, post, remove } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button, dropZone } from "../shell/controls.js";
import { askToDelete } from "../shell/dialogs.js";
import { fill, h } from "../shell/dom.js";
import { download } from "../shell/downloads.js";
import { isActive, jobsOf, progress } from "../shell/jobs.js";
import { go } from "../shell/router.js";
import { notice } from "../shell/states.js";
import { t } from "../shell/words.js";
import { forgetTyped, marksGrid, typedIn } from "./marks-grid.js";

// Reading goes on through a change of tab or language, and tells whichever view is then shown.
const [status, failures] = [h("div"), h(".stack.tight")];
let [queue, refresh] = [Promise.resolve(), null];

function read(files) {
  if (!files.length) return;
  fill(failures);
  return (queue = queue.catch(() => {}).then(() => readInTurn(files)));
}

/** A file that was being read before a reload has only its `name` and its `job`. */
async function readInTurn(files) {
  for (const [at, file] of files.entries()) {
    try {
      const label = t("digits.marks.reading", { name: file.name, number: at + 1, count: files.length });
      const bar = progress(file.job ?? (await post("digits/marks", file, { name: file.name })), { label });
      fill(status, bar.element);
      if ((await bar.ended).status === "stopped") break;
    } catch (error) {
      failures.append(notice(`${file.name}: ${error.message}`, "danger"));
    }
  }
  fill(status);
  await refresh();
}

export async function marksView(signal) {
  const [top, place] = [h(".stack.digits-photos"), h(".stack")];

  async function show({ focus = false } = {}) {
    if (signal.aborted) return;
    const { files, sheets, notes } = await get("digits/marks");
    const compact = files.length > 0;
    fill(top, dropZone({
      title: t(compact ? "digits.marks.more" : "digits.marks.drop"),
      hint: !compact && t("digits.marks.hint"),
      accept: "image/*,.heic,.heif,.pdf",
      compact,
      onfiles: read,
    }));
    if (!compact) return fill(place);

    const corrections = () => ({ files: files.map(({ id }) => id), typed: typedIn(files) });
    const save = (to, label) => button(label, { icon: "download", onclick: () => download("digits/marks/download", { to }, corrections()) });
    const send = button(t("digits.marks.send"), {
      icon: "table",
      kind: "primary",
      onclick: async () => go("tables/table", { id: (await post("digits/marks/table", corrections())).id }),
    });
    const excel = save("xlsx", t("digits.marks.excel"));
    const grid = marksGrid(sheets, { ondone: () => excel.focus() });
    const remarks = [...files.flatMap(({ name, notes }) => notes.map((note) => `${name}: ${note}`)), ...notes];
    fill(place,
      h(".row", files.map(fileChip)),
      remarks.length > 0 && notice(remarks.join("\n")),
      card({ title: grid.count, text: t("digits.marks.keys"), class: "digits-marks" },
        grid.element, h(".row", excel, sheets.length === 1 && save("csv", t("digits.marks.csv")), send)));
    if (focus) grid.start();
  }

  function fileChip(file) {
    async function discard() {
      const count = Object.keys(typedIn([file])).length;
      if (count && !(await askToDelete(t("digits.delete.sure", { name: file.name }), t("digits.marks.lost", { count })))) return;
      await remove(`digits/marks/${file.id}`);
      forgetTyped(file);
      await show();
    }
    return h(".digits-file", h("span.clip", file.name),
      button(t("digits.marks.remove", { name: file.name }), { icon: "close", kind: "quiet small icon-only", onclick: discard }));
  }

  const unwatched = refresh ? [] : (await jobsOf("marks")).filter(isActive);
  refresh = () => show({ focus: true });
  addEventListener("paste", (event) => read([...event.clipboardData.files]), { signal });
  await show();
  read(unwatched.map((job) => ({ name: job.about.name, job })));
  return h(".stack.digits-marks-view", top, status, failures, place);
}
