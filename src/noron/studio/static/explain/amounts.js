// A column's numbers in its own terms: dates as dates, and with its unit.

import { language, number } from "../shell/words.js";

const MILLISECONDS_A_DAY = 86_400_000;
const DAYS_APART = 3; // Dates that are closer together are shown with their times.

/** With the column's `spread`, to the precision that gives that three digits. */
export function amount(value, { kind, unit, spread }) {
  if (kind === "date") {
    const style = { dateStyle: "medium", timeStyle: spread && spread <= DAYS_APART ? "short" : undefined, timeZone: "UTC" };
    return new Date(value * MILLISECONDS_A_DAY).toLocaleString(language(), style);
  }
  if (unit === "%") return `${amount(100 * value, { spread: 100 * spread })}%`;
  const place = spread ? Math.max(-20, Math.floor(Math.log10(spread)) - 2) : null;
  const figure = place == null ? number(value) : number(Math.round(value / 10 ** place) * 10 ** place, Math.max(0, -place));
  return unit ? `${figure} ${unit}` : figure;
}
