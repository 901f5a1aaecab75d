// A view's state lives in the address, as #/part/step/step?name=value.

import { queryString } from "./api.js";

export function route() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  const [part, ...steps] = path.split("/").filter(Boolean);
  return { part, path: steps, params: Object.fromEntries(new URLSearchParams(query)) };
}

export const href = (path, params) => `#/${path}${queryString(params)}`;

/** Open another view. With `replace`, Back skips the present one. */
export function go(path, params, { replace = false } = {}) {
  if (location.hash === href(path, params)) dispatchEvent(new Event("hashchange"));
  else location[replace ? "replace" : "assign"](href(path, params));
}

/** Change some of the address's values, and leave the view as it is. A null removes one. */
export function remember(changes) {
  const { part = "tables", path, params } = route();
  history.replaceState(null, "", href([part, ...path].join("/"), { ...params, ...changes }));
  dispatchEvent(new Event("remember"));
}
