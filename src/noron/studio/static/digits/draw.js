// Drawing digits and seeing them read.

import { latest, post } from "../shell/api.js";
import { button, checkbox } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { empty, failed } from "../shell/states.js";
import { t } from "../shell/words.js";
import { board } from "./board.js";
import { chooser } from "./models.js";
import { readingPanel } from "./reading.js";

const MILLISECONDS_BETWEEN_READINGS = 200; // While the pen is down.

export async function drawView(signal) {
  const [panel, model] = [readingPanel(), await chooser({ signal, onchange: read })];
  const saved = JSON.parse(sessionStorage.strokes ?? "[]");
  const slate = board({ width: 720, height: 420, hint: t("digits.draw.hint"), strokes: saved, signal, onchange });
  const ask = latest(async (strokes) => strokes.length && post("digits/strokes", { strokes }, { model: model.id() }));
  let [live, timer] = [true, null];

  function onchange(penDown) {
    if (penDown) {
      if (live) timer ??= setTimeout(read, MILLISECONDS_BETWEEN_READINGS);
      return;
    }
    sessionStorage.strokes = JSON.stringify(slate.strokes());
    read(live ? slate.strokes() : []);
  }

  async function read(strokes = slate.strokes()) {
    timer = clearTimeout(timer);
    try {
      const reading = await ask(strokes);
      if (reading) return panel.show(reading, slate.overlay, { first: -1 });
      panel.say(empty({ icon: "pen", title: t("digits.waiting"), text: t(live ? "digits.waiting.live" : "digits.waiting.asked") }));
    } catch (error) {
      panel.say(failed(error, () => read()));
    }
    fill(slate.overlay);
  }

  const recognise = button(t("digits.recognise"), { icon: "check", kind: "primary", onclick: () => void read() });
  const asDrawn = checkbox(t("digits.live"), live, (checked) => ((live = checked), onchange(false)));
  read();
  return [
    model.element,
    h(".with-side.digits-sides", h(".stack", slate.element, h(".row.spread", h(".row", recognise, slate.buttons), asDrawn)), panel.element),
  ];
}
