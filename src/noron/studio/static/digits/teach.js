// Teaching a recogniser: label drawings, train, and keep what comes of it.

import { get } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { keptList } from "./kept.js";
import { labelling } from "./labelling.js";
import { trainingCard } from "./training.js";

export async function teachView(signal) {
  const [{ samples, settings }, kept] = await Promise.all([get("digits/teaching"), keptList()]);
  const training = await trainingCard({ settings, kept, signal });
  return h(".stack.loose", labelling({ samples, signal, onchange: training.offer }), training.element, kept.element);
}
