// Shows the view that the address names. A part's view.js exports `mount(root, { path, params, signal })`.

import { get, unreachable } from "./api.js";
import { fill, h } from "./dom.js";
import { resumeDownloads } from "./downloads.js";
import { PARTS, showHeader } from "./header.js";
import { route } from "./router.js";
import { failed, loading, notice } from "./states.js";
import { offerStrandedPlace } from "./stranded.js";
import { language, t } from "./words.js";

const main = document.getElementById("view");
const currentPart = () => (Object.hasOwn(PARTS, route().part) ? route().part : "tables");
let leaving = new AbortController();

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const [part, root, waiting] = [currentPart(), h(".view"), loading()];
  document.documentElement.lang = language();
  document.title = `${t(`shell.part.${part}`)} · noron`;
  showHeader(part);
  fill(main, root, waiting);
  const context = { ...route(), signal: leaving.signal };
  new MutationObserver(() => waiting.remove()).observe(root, { childList: true });
  try {
    const { mount } = await import(`../${part}/view.js`).catch(whyNotLoaded);
    if (!context.signal.aborted) await mount(root, context);
  } catch (error) {
    if (error.name !== "Error") console.error(error);
    fill(root, failed(error, show));
  }
  waiting.remove();
}

/** A failed import does not say whether the studio has stopped or started anew, but its answer to a request does. */
const whyNotLoaded = () => get("status").then(() => Promise.reject(unreachable()));

/** The first start on a computer compiles the engine, which would otherwise look like a hang. */
async function announceCompiling() {
  const place = document.getElementById("toasts").appendChild(h("div", { hidden: true }));
  for (let status = { warming: true }; status.warming; await new Promise((wake) => setTimeout(wake, 500))) {
    status = await get("status").catch(() => ({}));
    place.hidden = !status.compiling;
    if (place.textContent !== t("shell.compiling")) fill(place, notice(t("shell.compiling")));
  }
  place.remove();
}

addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  if (document.activeElement === document.body) main.focus({ preventScroll: true });
});
addEventListener("languagechange", show);
addEventListener("remember", () => showHeader(currentPart()));
// A file dropped beside a drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
show();
announceCompiling();
resumeDownloads();
offerStrandedPlace();
