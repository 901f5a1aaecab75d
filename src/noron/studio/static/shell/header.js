// The bar at the top: the four parts, the language and the theme.

import { button, segmented } from "./controls.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { href } from "./router.js";
import { chooseTheme, isDark } from "./theme.js";
import { chooseLanguage, language, t } from "./words.js";

export const PARTS = { tables: "table", digits: "pen", learn: "network", query: "code" };

const places = {}; // Where the user last was in each part, so that its link leads back there.
const [nav, themes] = [h("nav"), h("div")];
const languages = segmented("", [["en", "EN"], ["vi", "VI"]], language(), chooseLanguage);
const links = Object.keys(PARTS).map((part) => [part, nav.appendChild(h("a"))]);
const brand = h("a.brand", { href: href("tables") }, h("img", { src: "shell/mark.svg", alt: "", width: 28, height: 28 }), "noron");
fill(document.getElementById("header"), h("div", brand, nav, languages, themes));

export function showHeader(current) {
  places[current] = location.hash;
  for (const [part, link] of links) {
    fill(link, icon(PARTS[part]), t(`shell.part.${part}`));
    link.href = (part !== current && places[part]) || href(part);
    link.ariaCurrent = part === current ? "page" : null;
  }
  languages.ariaLabel = t("shell.language");
  showTheme();
}

function showTheme() {
  const hadFocus = themes.contains(document.activeElement);
  const [label, picture, other] = isDark() ? [t("shell.light"), "sun", "light"] : [t("shell.dark"), "moon", "dark"];
  fill(themes, button(label, { icon: picture, kind: "quiet icon-only", onclick: () => chooseTheme(other) }));
  if (hadFocus) themes.firstChild.focus();
}

addEventListener("themechange", showTheme);
