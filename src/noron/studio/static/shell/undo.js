// Taking back a deletion, so that none needs a question first.

import { button } from "./controls.js";
import { notice } from "./states.js";
import { t } from "./words.js";

let offer = null;

export const withdrawUndo = () => offer?.remove();

/** Say what was deleted, with a button that calls `undo`, which may be async. It stays until the next offer or view. */
export function offerUndo(text, undo) {
  async function takeBack() {
    await undo();
    element.remove();
  }
  const element = notice(text, "info", [
    button(t("shell.undo"), { kind: "small", icon: "undo", onclick: takeBack }),
    button(t("shell.close"), { kind: "quiet small", onclick: () => element.remove() }),
  ]);
  withdrawUndo();
  document.getElementById("toasts").append((offer = element));
}

for (const type of ["hashchange", "languagechange"]) addEventListener(type, withdrawUndo);
