// A column's numbers in its own terms: dates as dates, and with its unit.

import { language, number, percent } from "../shell/words.js";

const MILLISECONDS_A_DAY = 86_400_000;
const DAYS_APART = 3; // Dates that are closer together are shown with their times.

/** With the column's `spread`, to the decimals that give that three digits. */
export function amount(value, { kind, unit, spread }) {
  if (kind === "date") {
    const style = { dateStyle: "medium", timeStyle: spread && spread <= DAYS_APART ? "short" : undefined, timeZone: "UTC" };
    return new Date(value * MILLISECONDS_A_DAY).toLocaleString(language(), style);
  }
  const decimals = (size) => (size ? Math.min(20, Math.max(0, 2 - Math.floor(Math.log10(size)))) : undefined);
  if (unit === "%") return percent(value, decimals(100 * spread));
  return [number(value, decimals(spread)), unit].filter(Boolean).join(" ");
}
