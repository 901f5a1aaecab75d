// Where the user is: the three steps above a page, and the tabs within one.

import { button, segmented } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { href, remember, route } from "../shell/router.js";
import { t } from "../shell/words.js";

export const homeLink = () => button(t("tables.home"), { icon: "left", kind: "quiet small", href: href("tables") });

/** `links` has the id of the table or the model behind any earlier step. */
export function steps(current, links = {}) {
  function step(name, at) {
    const content = [h("span.tables-step-number", at + 1), t(`tables.step.${name}`)];
    const link = links[name] && h("a", { href: href(`tables/${name}`, { id: links[name] }) }, content);
    return h("li", { "aria-current": name === current ? "step" : null }, link || h("span", content));
  }
  return h("nav.tables-steps", { "aria-label": t("tables.steps") }, homeLink(), h("ol", ["table", "model", "predictions"].map(step)));
}

/** `panels` maps each tab's name to what makes its content, which happens only when it is chosen. */
export function tabs(label, panels) {
  const names = Object.keys(panels).filter((name) => panels[name]);
  const first = names.find((name) => name === route().params.tab) ?? names[0];
  const body = h(".stack.loose", panels[first]());
  function choose(tab) {
    remember({ tab });
    fill(body, panels[tab]());
  }
  return h(".stack.tables-tabs", segmented(label, names.map((name) => [name, t(`tables.tab.${name}`)]), first, choose), body);
}
