// The list of lessons, each with a picture of how it ends.

import { heading } from "../shell/boxes.js";
import { fill, h } from "../shell/dom.js";
import { href } from "../shell/router.js";
import { t } from "../shell/words.js";
import { askLesson, askTitles, THE_END } from "./asking.js";
import { preview } from "./pictures.js";

export async function mountGallery(root, { signal }) {
  const lessons = (await askTitles()).map((lesson) => ({ ...lesson, place: h(".learn-preview", { "aria-hidden": true }) }));
  const cards = lessons.map(({ name, title, place }, index) =>
    h("a.card.learn-card", { href: href(`learn/${name}`) }, place,
      h("div", h("span.muted.small", t("learn.number", { number: index + 1 })), h("h2", title))));
  fill(root, heading({ title: t("learn.title"), text: t("learn.intro") }), h(".learn-gallery", cards));

  // One at a time, so that opening a lesson never waits behind them all.
  for (const { name, place } of lessons) {
    if (signal.aborted) return;
    fill(place, preview(await askLesson(name, { step: THE_END })));
  }
}
