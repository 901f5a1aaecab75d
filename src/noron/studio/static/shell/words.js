// The page's words and numbers, in the user's language.

const catalogue = await (await fetch("strings.json")).json();

// Read once, so that a choice in another tab cannot leave this one half in each language.
let chosen = localStorage.language ?? (navigator.language.startsWith("vi") ? "vi" : "en");

export const language = () => chosen;

export function chooseLanguage(name) {
  localStorage.language = chosen = name;
  dispatchEvent(new Event("languagechange"));
}

/** The words for `key`, with `{name}` filled from `values`. In English, a `count` of 1 chooses the singular. */
export function t(key, values = {}) {
  if (!catalogue[key]) throw new Error(`The catalogue has no key ${key}.`);
  const [one, other, vietnamese] = catalogue[key];
  const words = language() === "vi" ? vietnamese : values.count === 1 ? one : other;
  return words.replace(/\{(\w+)\}/g, (_, name) => (typeof values[name] === "number" ? number(values[name]) : values[name]));
}

/** A column's name. Those that noron adds to a table have words of their own. */
export const columnName = (name) => (catalogue[`shell.heading.${name}`] ? t(`shell.heading.${name}`) : name);

const formats = new Map(); // Making one takes far longer than using it.

function format(value, options) {
  const key = JSON.stringify([language(), options]);
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat(language(), { signDisplay: "negative", ...options }));
  return value == null ? "–" : formats.get(key).format(value);
}

const fixed = (decimals) => ({ minimumFractionDigits: decimals, maximumFractionDigits: decimals });

/** With so many decimals, or else four significant digits and all of the whole part. */
export function number(value, decimals) {
  if (decimals != null) return format(value, fixed(decimals));
  return format(value, Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : fixed(0));
}

export const percent = (share, decimals = 0) => format(share, { style: "percent", ...fixed(decimals) });

/** A number in a table, which may be a year or an id, and so is not grouped. One too small to show is not called 0. */
export function cellNumber(value, decimals) {
  if (value && Math.abs(value) < 5e-5) return format(value, { notation: "scientific", maximumSignificantDigits: 2 }).toLowerCase();
  return format(value, { useGrouping: false, maximumFractionDigits: 4, ...(decimals != null && fixed(decimals)) });
}

/** A moment, given in seconds since 1970. */
export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });
