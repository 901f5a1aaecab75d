// Which picture suits a lesson.

import { badge, card } from "../shell/boxes.js";
import { fill, h } from "../shell/dom.js";
import { t } from "../shell/words.js";
import { answers } from "./answers.js";
import { bitGrid, bitsOf } from "./cells.js";
import { patternsEditor } from "./patterns.js";
import { plane } from "./plane.js";
import { pointsEditor } from "./points.js";

function subject({ width, window, axes, classes }) {
  if (width) return "patterns";
  if (!window || classes.length) return "boundary";
  return axes ? "prototypes" : "curves";
}

export function picturePanel(lesson, change) {
  const picture = lesson.width ? patternsEditor(lesson, change) : lesson.window ? pointsEditor(lesson, change) : answers();
  const score = h("span.numeric");
  const element = card({ title: t(`learn.picture.${subject(lesson)}`), actions: score, class: "learn-picture" },
    picture.element, !lesson.width && !lesson.window && h("p.muted.small", t("learn.answers_hint")));

  function show(frame) {
    const verdicts = frame.picture?.wrong;
    const wrong = verdicts?.filter(Boolean).length;
    fill(score, verdicts && badge(t("learn.wrong", { wrong, count: verdicts.length }), !wrong && "good"));
    picture.show(frame);
  }
  return { element, load: picture.load, show };
}

/** The picture alone, at the lesson's frame. */
export function preview(lesson) {
  if (lesson.width) return [lesson.settings.probe, bitsOf(lesson.frame.picture.state)].map((bits) => bitGrid(bits));
  const picture = lesson.window ? plane() : answers();
  picture.load(lesson);
  picture.show({ ...lesson.frame, sample: null });
  return picture.element;
}
