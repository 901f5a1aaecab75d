// The choices about reading a file: folded away while all is well, and asked outright when it is not.

import { post } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button, disclosure, field, select, verbatim } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { notice, toast } from "../shell/states.js";
import { t } from "../shell/words.js";
import { noteList } from "./notes.js";

const ENCODINGS = ["utf-8", "utf-16", "cp1258", "cp1252", "cp1250", "cp1251", "gb18030", "big5", "shift_jis", "euc-kr"];
const WORDED = {
  separator: { comma: ",", semicolon: ";", tab: "tab", bar: "|", space: "space" },
  decimal: { point: ".", "decimal-comma": "," },
  date_order: { dmy: "dmy", mdy: "mdy" },
  missing: { "no-codes": "none" },
};

/** Return a function that has a table read another way, and gives the result to `show`. The focus keeps its place. */
export const rereader = (path, show) => async (reading) => {
  const focused = document.activeElement.name;
  await post(`${path}/reading`, reading).then(show).catch((error) => toast(error.message, "danger"));
  if (focused) document.getElementsByName(focused)[0]?.focus();
};

function answers(option, { choices }) {
  if (WORDED[option]) return Object.entries(WORDED[option]).map(([name, value]) => [value, t(`tables.reading.answer.${name}`)]);
  if (option === "sheet" && choices.sheet.length > 1) return [...verbatim(choices.sheet), [choices.sheet.includes("all") ? "*" : "all", t("tables.reading.all-sheets")]];
  return verbatim(option === "encoding" ? ENCODINGS : choices[option]);
}

/** Any but a habit of writing may change the columns' names, and corrected kinds go by those. */
function changed({ reading }, option, value) {
  return { ...reading, [option]: value, ...(!["decimal", "date_order", "missing"].includes(option) && { kinds: null }) };
}

/** A workbook's sheets, of which one or all the like ones make the table. */
export function sheetChooser(sheet, reread) {
  const choices = [[null, t("tables.automatic")], ...answers("sheet", sheet)];
  return select(choices, sheet.reading.sheet ?? null, (name) => reread(changed(sheet, "sheet", name)), { name: "main-sheet" });
}

function allChoices(sheet, reread) {
  function control(option) {
    const [value, choose] = [sheet.reading[option] ?? null, (chosen) => reread(changed(sheet, option, chosen))];
    const automatic = t("tables.automatic");
    if (option !== "header_row") return select([[null, automatic], ...answers(option, sheet)], value, choose, { name: option });
    const onchange = ({ target }) => target.reportValidity() && choose(target.value ? target.valueAsNumber : null);
    return h("input", { type: "number", min: 0, name: option, value, placeholder: automatic, onchange });
  }
  const hint = (option) => option === "header_row" && t("tables.reading.no-header");
  return h(".fields", Object.keys(sheet.choices).map((option) => field(t(`tables.reading.option.${option}`), control(option), hint(option))));
}

const folded = (open, ...parts) => Object.assign(disclosure(...parts), { open });

/** The library's notes on a file, and every choice. */
export function howRead(sheet, reread) {
  const overruled = Object.keys(sheet.reading).some((option) => option !== "kinds");
  return [
    noteList(sheet.notes),
    folded(overruled, t("tables.reading.wrong"), allChoices(sheet, reread)),
  ];
}

/** A problem that one option can settle ends by saying which. Here its values are buttons instead. */
export function question(problem, sheet, reread) {
  const asked = sheet.ask;
  const cause = problem.replace(/(?<=\.) [^.]*\.$/, "");
  const answer = ([value, label]) => button(label, { onclick: () => reread(changed(sheet, asked, value)) });
  return card({ title: t(`tables.reading.ask.${asked ?? "other"}`) },
    asked ? [notice(cause, "warning"), h(".row", answers(asked, sheet).map(answer))] : notice(problem, "danger"),
    sheet.problem && !sheet.refused && folded(!asked, t("tables.reading.more"), allChoices(sheet, reread)));
}
