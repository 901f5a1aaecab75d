// The scripts that the studio keeps, and the one that this tab is writing.

import { get, latest, post, remove } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button } from "../shell/controls.js";
import { askToDelete } from "../shell/dialogs.js";
import { fill, h } from "../shell/dom.js";
import { download } from "../shell/downloads.js";
import { toast } from "../shell/states.js";
import { language, t } from "../shell/words.js";

/**
 * The tab's `text`, the `id` of its script and what that `was` when last kept. `run` is the id of the text's run,
 * for as long as an error's place in it stays true.
 */
export const draft = JSON.parse(sessionStorage.script ?? "{}");

export const note = (changes) => (sessionStorage.script = JSON.stringify(Object.assign(draft, changes)));

let saving = Promise.resolve();

/** Saves go in turn, since each needs the id that the one before it was given. */
function save() {
  return (saving = saving.catch(() => {}).then(async () => {
    const { id, text, was } = draft;
    if (text !== was) note({ id: await post("query/scripts", { id, text, was }), was: text });
  }));
}

/** A new tab starts from the newest script, but has no id: another tab may be showing that script, so it writes a copy. */
export async function openDraft(fallback) {
  if (localStorage.script) await post("query/scripts", { text: localStorage.script }); // Where version 0.1 kept it.
  delete localStorage.script;
  if ("run" in draft) return; // Until the tab types, opens or runs something, the example follows the language.
  const [newest] = await get("query/scripts");
  const text = newest ? await get(`query/scripts/${newest.id}`) : fallback;
  note({ text, was: text });
}

/** `onopen` is given the text of a script that takes the editor's place. */
export function scriptsCard(onopen) {
  const list = h("ul.query-scripts");
  const complain = (error) => toast(error.message, "danger");
  const refresh = async () => fill(list, (await get("query/scripts")).map(item));
  const keep = latest(() => save().then(refresh));

  async function open(text, id = null) {
    do await save();
    while (draft.text !== draft.was);
    note({ id, text, was: text, run: null });
    onopen(text);
    await refresh();
  }

  function item({ id, title, changed }) {
    const name = title || t("query.scripts.blank");
    const when = new Date(1000 * changed).toLocaleString(language() === "vi" ? "vi" : "en-GB", { dateStyle: "short", timeStyle: "short" });
    const choose = async () => (await save(), open(await get(`query/scripts/${id}`), id));
    async function discard() {
      if (!(await askToDelete(t("query.scripts.delete", { name })))) return;
      await remove(`query/scripts/${id}`);
      await refresh();
    }
    return h("li",
      button([h("span.clip", name), h("span.muted", when)], { kind: "quiet small", title: name, onclick: choose, "aria-current": id === draft.id ? "true" : null }),
      button(t("query.scripts.delete", { name }), { icon: "trash", kind: "quiet small icon-only", onclick: discard }));
  }

  async function openFile() {
    const [file] = picker.files;
    const bytes = new Uint8Array(await file.arrayBuffer());
    picker.value = "";
    await open(await post("query/scripts/decoded", new Blob([bytes])));
    note({ was: null });
    await keep();
  }

  const picker = h("input", { type: "file", accept: ".dmx,.sql,.txt", hidden: true, onchange: () => openFile().catch(complain) });
  const actions = h(".row",
    button(t("query.scripts.new"), { kind: "small", onclick: () => open("") }),
    button(t("query.scripts.open"), { kind: "small", onclick: () => picker.click() }),
    button(t("query.scripts.save"), { kind: "small", onclick: () => download("query/scripts/file", {}, { text: draft.text }) }));
  keep().catch(complain);
  let hasFailed = false; // One complaint will do, and not one for each key.
  return {
    element: card({ title: t("query.scripts") }, list, actions, picker),
    open,
    change(text) {
      note({ text, run: null });
      keep().then(() => (hasFailed = false), (error) => (hasFailed || complain(error), (hasFailed = true)));
    },
  };
}
