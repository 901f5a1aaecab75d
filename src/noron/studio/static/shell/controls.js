// What the user presses, chooses and types in. Choices are [value, label] pairs.

import { fill, h, uniqueId } from "./dom.js";
import { icon } from "./icons.js";
import { toast } from "./states.js";
import { t } from "./words.js";

/**
 * `kind` holds any of primary, quiet, danger, small, large and icon-only. With `href` it is a link.
 * While an async `onclick` runs the button rests, and if that fails the message is shown.
 */
export function button(label, { icon: picture, kind = "", onclick, ...attributes } = {}) {
  const named = kind.includes("icon-only") ? { "aria-label": label, title: label } : null;
  const [tag, type] = attributes.href ? ["a.button"] : ["button.button", "button"];
  const element = h(tag, { type, class: kind, ...named, ...attributes }, picture && icon(picture), !named && label);
  element.addEventListener("click", async (event) => {
    if (element.ariaDisabled) return;
    const pending = onclick?.(event);
    if (!(pending instanceof Promise)) return;
    element.ariaDisabled = "true"; // Unlike `disabled`, this keeps the focus.
    await pending.catch((error) => toast(error.message, "danger"));
    element.ariaDisabled = null;
  });
  return element;
}

export function field(label, control, hint) {
  control.id ||= uniqueId();
  const note = hint && h("small", { id: uniqueId() }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h(".field", h("label", { for: control.id }, label), control, note);
}

/** Choices whose labels are their values. */
export const verbatim = (values) => values.map((value) => [value, value]);

/** `onchange` is given the chosen value, which need not be a string. */
export function select(choices, value, onchange, attributes = {}) {
  const options = choices.map(([own, label]) => h("option", { value: String(own), selected: own === value }, label));
  return h("select", { onchange: ({ target }) => onchange?.(choices[target.selectedIndex][0]), ...attributes }, options);
}

export function segmented(label, choices, value, onchange) {
  const name = uniqueId();
  const radio = (own) => h("input", { type: "radio", name, value: own, checked: own === value, onchange: () => onchange(own) });
  return h(".segmented", { role: "radiogroup", "aria-label": label }, choices.map(([own, words]) => h("label", radio(own), words)));
}

export function checkbox(label, checked, onchange) {
  return h("label.check", h("input", { type: "checkbox", checked, onchange: ({ target }) => onchange(target.checked) }), label);
}

export function disclosure(summary, ...children) {
  return h("details.disclosure", h("summary", icon("right"), summary), h(".stack", children));
}

/** Gives `onfile` a file that is dropped or chosen, or `onfiles` several. It shows that it is busy while either runs. */
export function dropZone({ title, hint, accept, compact = false, onfile, onfiles }) {
  const medallion = h("span.medallion", icon("upload"));
  const input = h("input.unseen", { type: "file", accept, multiple: !!onfiles, onchange: () => take([...input.files]) });
  const ondragover = () => zone.classList.add("over");
  const ondragleave = () => zone.classList.remove("over");
  const ondrop = (event) => take([...event.dataTransfer.files]);
  const zone = h("label.drop-zone", { class: compact && "compact", ondragover, ondragleave, ondrop },
    input, medallion, h("strong", title), hint && h("span.muted.small", hint));

  async function take(files) {
    ondragleave();
    if (!files.length) return;
    if (!onfiles && files.length > 1) toast(t("shell.one-file", { name: files[0].name }), "warning");
    zone.ariaBusy = "true";
    fill(medallion, h("span.spinner"));
    try {
      await (onfiles ? onfiles(files) : onfile(files[0]));
    } catch (error) {
      toast(error.message, "danger");
    }
    [zone.ariaBusy, input.value] = [null, ""];
    fill(medallion, icon("upload"));
  }
  return zone;
}
