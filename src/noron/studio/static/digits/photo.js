// Reading photos and scans, each beside its numbers.

import { latest, post } from "../shell/api.js";
import { dropZone } from "../shell/controls.js";
import { fill, h, svg } from "../shell/dom.js";
import { failed, loading } from "../shell/states.js";
import { t } from "../shell/words.js";
import { chooser } from "./models.js";
import { readingPanel } from "./reading.js";

const [WIDTH, HEIGHT] = [720, 560]; // About the room that the photo has on the screen.

let photos = []; // They outlast a change of tab or language, and the studio keeps no copy.

export async function photoView(signal) {
  const [place, model] = [h(".stack.digits-photos"), await chooser({ signal, onchange: () => read(photos) })];
  const ask = latest(readInTurn);
  const zone = (compact) => dropZone({
    title: t(compact ? "digits.photo.another" : "digits.photo.drop"),
    hint: !compact && t("digits.photo.hint"),
    accept: "image/*,.heic,.heif",
    compact,
    onfiles: read,
  });

  async function readInTurn(files) {
    const answers = [];
    for (const file of files) {
      answers.push(await post("digits/photo", file, { model: model.id() }).then((reading) => ({ file, reading }), (error) => ({ file, error })));
    }
    return answers;
  }

  async function read(files) {
    if (!files.length) return;
    place.ariaBusy = "true";
    const answers = await ask(files);
    photos = answers.filter(({ reading }) => reading).map(({ file }) => file);
    fill(place,
      answers.map(({ file, reading, error }) => [files.length > 1 && h("h2.clip", file.name), reading ? shown(reading, file.name) : failed(error)]),
      zone(photos.length > 0));
    place.ariaBusy = null;
  }

  function shown(reading, name) {
    const { width, height, jpeg } = reading;
    const [panel, overlay] = [readingPanel(), svg("g")];
    const picture = svg("svg.digits-photo", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name },
      svg("image", { href: `data:image/jpeg;base64,${jpeg}`, width, height, preserveAspectRatio: "none" }), overlay);
    picture.ondrop = (event) => read([...event.dataTransfer.files]);
    panel.show(reading, overlay, { unit: Math.max(width / WIDTH, height / HEIGHT) });
    return h(".with-side.digits-sides", picture, panel.element);
  }

  addEventListener("paste", (event) => read([...event.clipboardData.files]), { signal });
  fill(place, photos.length ? loading() : zone(false));
  read(photos);
  return [model.element, place];
}
