// A table's Kohonen map, and the groups on it.

import { get, latest, post } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { chart } from "../shell/chart.js";
import { button, checkbox, disclosure, field, select } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { download } from "../shell/downloads.js";
import { isActive, jobsOf, progress } from "../shell/jobs.js";
import { remember, route } from "../shell/router.js";
import { awaiting, empty, failed } from "../shell/states.js";
import { dataTable } from "../shell/table.js";
import { columnName, t } from "../shell/words.js";
import { portraits } from "./portraits.js";

const VIEWS = ["groups", "distance", "rows"];
const GROUP_COUNTS = [2, 3, 4, 5, 6, 7, 8];

export function mapPanel({ table, signal }) {
  const path = `explain/maps/${table}`;
  return awaiting(async () => {
    // The jobs are asked for first, or one that ended in between would be missed.
    const running = (await jobsOf("explain.map")).find((job) => job.about.table === table && isActive(job));
    const { columns, settings, map } = await get(path);
    const [element, status, result, groups] = [h("div"), h("div", { hidden: true }), h("div"), h("div")];
    const members = h("div");
    const starter = (words, kind) => button(words, { icon: "play", kind, onclick: () => follow(post(path, settings)) });

    function show(map) {
      const invitation = { icon: "network", title: t("explain.map.empty"), text: t("explain.map.invitation"), action: starter(t("explain.map.draw"), "primary") };
      fill(result, map ? drawing(path, map) : empty(invitation));
      fill(groups, map && portraits(map));
      fill(members, map && memberList(path, map));
      element.classList.toggle("with-side", Boolean(map));
    }

    async function follow(started) {
      element.classList.add("map-working");
      try {
        const { element: bar, ended } = progress(await started, { label: t("explain.map.drawing"), signal });
        fill(status, bar).hidden = false;
        bar.querySelector("button").focus({ preventScroll: true });
        if ((await ended).status === "done") show((await get(path)).map);
        if (status.contains(document.activeElement)) result.querySelector("select, button").focus({ preventScroll: true });
        status.hidden = true;
      } catch (error) {
        fill(status, failed(error)).hidden = false;
      }
      element.classList.remove("map-working");
    }

    show(map);
    if (running) follow(running);
    const options = disclosure(t("explain.map.settings"), settingsForm(columns, settings), h("div", starter(t("explain.map.apply"))));
    return [fill(element, card({ title: t("explain.map.title"), text: t("explain.map.text"), class: "map" }, result, options, status), groups), members];
  });
}

function memberList(path, { groups }) {
  const place = h("div");
  const show = (group) => fill(place, dataTable({ label: t("explain.members.title"), load: (paging) => get(`${path}/groups/${group}`, paging) }));
  const choices = groups.map(({ number }) => [number, t("explain.group.name", { number })]);
  const actions = [
    select(choices, choices[0][0], show, { "aria-label": t("explain.members.which") }),
    button(t("explain.members.download"), { icon: "download", onclick: () => download(`${path}/file`) }),
  ];
  return card({ title: t("explain.members.title"), actions }, show(choices[0][0]));
}

/** Changes `settings` in place. */
function settingsForm(columns, settings) {
  const counts = [[null, t("explain.map.automatic")], ...GROUP_COUNTS.map((count) => [count, String(count)])];
  const leaveOut = (name) => (chosen) => (settings.ignore = chosen ? [...settings.ignore, name] : settings.ignore.filter((other) => other !== name));
  return [
    h(".fields", field(t("explain.map.groups"), select(counts, settings.groups, (count) => (settings.groups = count)))),
    h("fieldset.map-columns", h("legend", t("explain.map.ignore")),
      h("div", columns.map((name) => checkbox(h("span.clip", columnName(name)), settings.ignore.includes(name), leaveOut(name))))),
  ];
}

function drawing(path, { colourings }) {
  const choices = [...VIEWS.map((by) => ({ by })), ...colourings.map(({ name }) => ({ column: name }))];
  const option = ({ by, column }) => h("option", column ? columnName(column) : t(`explain.map.by.${by}`));
  const chooser = h("select", { onchange: () => (remember({ colour: chooser.selectedIndex || null }), draw()) },
    choices.slice(0, VIEWS.length).map(option),
    h("optgroup", { label: t("explain.map.columns") }, choices.slice(VIEWS.length).map(option)));
  chooser.selectedIndex = choices[route().params.colour] ? route().params.colour : 0;
  const [picture, place, caption] = [chart({ label: t("explain.map.title"), height: 480 }), h("div"), h("p.muted.small")];
  const load = latest((choice) => get(`${path}/figure`, choice));

  async function draw() {
    const choice = choices[chooser.selectedIndex];
    const shown = choice.by ?? (colourings[chooser.selectedIndex - VIEWS.length].kind === "category" ? "commonest" : "mean");
    caption.textContent = t(`explain.map.shows.${shown}`);
    fill(place, picture);
    await load(choice).then(picture.draw, (error) => fill(place, failed(error, draw)));
  }
  draw();
  return h(".stack.tight", h(".map-colouring", field(t("explain.map.colour"), chooser), caption), place);
}
