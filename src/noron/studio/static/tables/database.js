// Copying a table or a query's result from a database. The password lives only in its field.

import { post } from "../shell/api.js";
import { button, field, segmented, select, verbatim } from "../shell/controls.js";
import { dialog } from "../shell/dialogs.js";
import { fill, h } from "../shell/dom.js";
import { progress } from "../shell/jobs.js";
import { awaiting, failed } from "../shell/states.js";
import { t } from "../shell/words.js";

const WITH_PASSWORD = /^(\s*[\w+]+:\/\/[^:/@]*):(.*)(@[^@]*)$/;

/** `named` are the sources given when the studio was started. `oncopy` is given the new table. */
export function databaseButton(named, oncopy, kind) {
  const onclick = () => void dialog(t("tables.database.title"), (cancel) => databaseForm(named, oncopy, cancel));
  return button(t("tables.database.open"), { icon: "database", kind, onclick });
}

function databaseForm(named, oncopy, cancel) {
  const quiet = { autocomplete: "off", spellcheck: "false" };
  const url = h("input", { ...quiet, required: true, placeholder: t("tables.database.example"), oninput, onchange: hidePassword });
  const password = h("input", { ...quiet, type: "password" });
  const submit = button(t("tables.database.connect"), { kind: "primary", type: "submit" });
  const next = h("div");
  const address = () => (password.value ? url.value.replace("@", () => `:${encodeURIComponent(password.value)}@`) : url.value).trim();

  function oninput({ inputType }) {
    fill(next);
    if (inputType === "insertFromPaste") hidePassword();
  }

  function hidePassword() {
    const [, before, secret, after] = WITH_PASSWORD.exec(url.value) ?? [];
    if (before) [url.value, password.value] = [before + after, new URLSearchParams(`_=${secret.replace(/[+&]/g, encodeURIComponent)}`).get("_")];
  }

  function connect(event) {
    event.preventDefault();
    hidePassword();
    fill(next, awaiting(async () => chooser(address(), await post("tables/database/tables", { url: address() }), oncopy)));
  }

  const source = (name) => button(name, { icon: "database", kind: "small", onclick: (event) => (([url.value, password.value] = [name, ""]), connect(event)) });
  return [
    h("form.stack", { onsubmit: connect },
      named.length > 0 && h(".row", named.map(source)),
      field(t("tables.database.url"), url, t("tables.database.systems")),
      field(t("tables.database.password"), password, t("tables.database.not-kept")),
      h(".row.answers", cancel, submit)),
    next,
  ];
}

function chooser(url, names, oncopy) {
  const controls = {
    table: select(verbatim(names), names[0]),
    query: h("textarea.mono", { rows: 4, spellcheck: "false", placeholder: "SELECT * FROM students" }),
  };
  const [place, problem] = [h("div"), h("div")];
  let way;
  const choose = (chosen) => fill(place, field(t(`tables.database.by.${(way = chosen)}`), controls[way]));

  /** However the form goes, by Cancel, Escape, Back or another URL, the read stops with it. */
  async function read() {
    try {
      const job = await post("tables/database/copy", { url, [way]: controls[way].value });
      const onupdate = ({ stopping }) => place.isConnected || stopping || post(`jobs/${job.id}/stop`).catch(() => {});
      const { element, ended } = progress(job, { label: t("tables.database.reading"), onupdate });
      fill(problem, element);
      const { status, result } = await ended;
      fill(problem);
      if (status === "done" && place.isConnected) await oncopy(result);
    } catch (error) {
      fill(problem, failed(error));
    }
  }

  choose(names.length ? "table" : "query");
  const ways = Object.keys(controls).map((name) => [name, t(`tables.database.by.${name}`)]);
  return h(".stack.tables-chooser",
    segmented(t("tables.database.what"), ways, way, choose), place, problem,
    h(".row.answers", button(t("tables.database.read"), { kind: "primary", onclick: read })));
}
