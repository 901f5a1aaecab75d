// A tab or link of an earlier start leaves word of where it was, and a tab that has today's token offers to go there.

import { button } from "./controls.js";
import { notice } from "./states.js";
import { t } from "./words.js";

let offer = null;

export async function offerStrandedPlace() {
  const place = localStorage.stranded;
  // Not asked through api.js, where a refusal would leave word of this tab instead.
  const isLive = place?.startsWith("#/") && (await fetch("api/status").catch(() => ({}))).ok;
  offer?.remove();
  if (!isLive) return;
  function settle() {
    delete localStorage.stranded;
    offer.remove();
  }
  offer = notice(t("shell.stranded"), "info", [
    button(t("shell.go-there"), { kind: "small", onclick: () => (settle(), void location.assign(place)) }),
    button(t("shell.close"), { kind: "quiet small", onclick: settle }),
  ]);
  document.getElementById("toasts").append(offer);
}

addEventListener("storage", ({ key }) => key === "stranded" && offerStrandedPlace());
