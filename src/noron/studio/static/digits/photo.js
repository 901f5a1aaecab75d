// Reading a photo or a scan.

import { latest, post } from "../shell/api.js";
import { dropZone } from "../shell/controls.js";
import { fill, h, svg } from "../shell/dom.js";
import { failed, loading } from "../shell/states.js";
import { t } from "../shell/words.js";
import { chooser } from "./models.js";
import { readingPanel } from "./reading.js";

const [WIDTH, HEIGHT] = [720, 560]; // About the room that the photo has on the screen.

let photo; // It outlasts a change of tab or language, and the studio keeps no copy.

export async function photoView(signal) {
  const [place, model] = [h(".stack.digits-photos"), await chooser({ signal, onchange: () => read(photo) })];
  const ask = latest((file) => post("digits/photo", file, { model: model.id() }));
  const zone = (compact) => dropZone({
    title: t(compact ? "digits.photo.another" : "digits.photo.drop"),
    hint: !compact && t("digits.photo.hint"),
    accept: "image/*",
    compact,
    onfile: read,
  });

  async function read(file) {
    if (!file) return;
    place.ariaBusy = "true";
    try {
      show(await ask(file), file.name);
      photo = file;
    } catch (error) {
      fill(place, failed(error), zone(false));
      photo = null;
    }
    place.ariaBusy = null;
  }

  function show(reading, name) {
    const { width, height, jpeg } = reading;
    const [panel, overlay] = [readingPanel(), svg("g")];
    const picture = svg("svg.digits-photo", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name },
      svg("image", { href: `data:image/jpeg;base64,${jpeg}`, width, height, preserveAspectRatio: "none" }), overlay);
    picture.ondrop = (event) => read(event.dataTransfer.files[0]);
    panel.show(reading, overlay, { unit: Math.max(width / WIDTH, height / HEIGHT) });
    fill(place, h(".with-side.digits-sides", h(".stack", picture, zone(true)), panel.element));
  }

  addEventListener("paste", (event) => read(event.clipboardData.files[0]), { signal });
  fill(place, photo ? loading() : zone(false));
  read(photo);
  return [model.element, place];
}
