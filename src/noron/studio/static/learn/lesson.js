// One lesson: it keeps the address, the run and the panels in step.

import { latest } from "../shell/api.js";
import { heading } from "../shell/boxes.js";
import { button } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { href, remember } from "../shell/router.js";
import { empty, toast } from "../shell/states.js";
import { offerUndo, withdrawUndo } from "../shell/undo.js";
import { t } from "../shell/words.js";
import { askFrames, askLesson, askTitles, THE_END } from "./asking.js";
import { curvePanel } from "./curve.js";
import { networkPanel } from "./network.js";
import { picturePanel } from "./pictures.js";
import { Player } from "./player.js";
import { presentButton } from "./presenting.js";
import { settingsPanel } from "./settings.js";
import { transport } from "./transport.js";
import { workingPanel } from "./working.js";

// Browsers refuse to rewrite the address many times a second.
const ADDRESS_PAUSE = 350;

const unset = (settings) => Object.fromEntries(Object.keys(settings).map((name) => [name, null]));

export async function mountLesson(root, { path: [name], params: { step, ...settings }, signal }) {
  const titles = await askTitles();
  const index = titles.findIndex((entry) => entry.name === name);
  let lesson;
  try {
    lesson = await askLesson(name, { ...settings, step });
  } catch (error) {
    if (error.status >= 400 && error.status < 500) return fill(root, brokenLink(error, index >= 0 && name));
    throw error;
  }
  if (signal.aborted) return;

  let wanted = settings; // With the changes that the server has yet to answer.
  let addressTimer = null;
  const player = new Player({ ask: (steps) => askFrames(name, settings, steps), show, signal });
  const working = workingPanel(player, { onshowall: () => chooseNeuron(null) });
  const network = networkPanel({ onchoose: chooseNeuron });
  const [picture, curve, controls] = [picturePanel(lesson, change), curvePanel(), transport(player, signal)];
  const options = settingsPanel({ change, onrestore: restore });
  const panels = [controls, options, picture, network, curve, working];
  const ask = latest((params) => askLesson(name, params));

  /**
   * Run the lesson with other settings. It stays at its step, or at its end, unless told.
   * `loss` says what of the student's work the change throws away, which can then be brought back.
   */
  async function change({ step = player.isAtEnd ? THE_END : player.step, ...changes }, loss = null) {
    const before = { ...unset(changes), ...wanted, step: player.step };
    if (loss) offerUndo(loss, () => change(before));
    else withdrawUndo(); // Going back would now lose this change too.
    wanted = { ...wanted, ...changes };
    root.ariaBusy = "true";
    try {
      lesson = await ask({ ...wanted, step });
      settings = wanted;
    } catch (error) {
      toast(error.message, "danger");
      wanted = settings;
      lesson.frame = player.frame;
    }
    root.ariaBusy = null;
    load();
  }

  function restore() {
    change({ ...unset(wanted), step: 0 }, t("learn.restored"));
  }

  function load() {
    for (const panel of panels) panel.load(lesson, settings);
    player.load(lesson);
    writeAddress();
  }

  function show(frame) {
    for (const panel of panels) panel.show?.(frame);
    addressTimer ??= setTimeout(writeAddress, ADDRESS_PAUSE);
  }

  function writeAddress() {
    clearTimeout(addressTimer);
    addressTimer = null;
    if (!signal.aborted) remember({ ...settings, step: player.frame.step || null });
  }

  function chooseNeuron(neuron) {
    network.choose(neuron);
    working.choose(neuron);
  }

  async function copyLink() {
    writeAddress();
    await navigator.clipboard.writeText(location.href);
    toast(t("learn.copied"));
  }

  const next = titles[index + 1];
  const actions = [
    button(t("learn.all"), { kind: "quiet small", icon: "back", href: href("learn") }),
    button(t("learn.copy"), { kind: "quiet small", onclick: copyLink }),
    presentButton(root, signal),
    next && button(t("learn.next"), { kind: "small", icon: "forward", href: href(`learn/${next.name}`) }),
  ];
  root.classList.add("learn");
  load();
  fill(root,
    h(".stack.tight", heading({ title: titles[index].title, actions }), h("p.learn-story", lesson.story)),
    options.element,
    controls.element,
    h(".learn-panels", h(".learn-column", picture.element, curve.element), h(".learn-column", network.element, working.element)),
  );
}

function brokenLink(error, name) {
  const action = button(t(name ? "learn.afresh" : "learn.all"), { kind: "primary", href: href(name ? `learn/${name}` : "learn") });
  return h(".card", { role: "alert" }, empty({ icon: "alert", title: t("learn.broken"), text: error.message, action }));
}
