// From a sheet to a model, and from a model to predictions. The address's first step names the page.

import { button } from "../shell/controls.js";
import { fill } from "../shell/dom.js";
import { href } from "../shell/router.js";
import { empty } from "../shell/states.js";
import { t } from "../shell/words.js";
import { comparePage } from "./compare.js";
import { modelPage } from "./model.js";
import { predictionsPage } from "./predictions.js";
import { startPage } from "./start.js";
import { tablePage } from "./table.js";
import { trainingPage } from "./training.js";

const PAGES = new Map([
  ["table", tablePage],
  ["training", trainingPage],
  ["model", modelPage],
  ["predictions", predictionsPage],
  ["compare", comparePage],
]);

export async function mount(root, { path, params, signal }) {
  try {
    await (PAGES.get(path[0]) ?? startPage)(root, params, signal);
  } catch (error) {
    if (error.status !== 404) throw error;
    const action = button(t("tables.home"), { kind: "primary", href: href("tables") });
    fill(root, empty({ icon: "table", title: t("tables.gone"), text: error.message, action }));
  }
}
