// Light or dark: as the system is, until the user chooses. A change fires "themechange" on the window.

const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => document.documentElement.dataset.theme === "dark";

export function chooseTheme(theme) {
  localStorage.theme = theme;
  apply();
}

/** A token's present colour, for a canvas or a chart: `colour("accent")`. */
export function colour(token) {
  const probe = document.head;
  probe.style.color = `var(--${token})`;
  return getComputedStyle(probe).color;
}

function apply() {
  document.documentElement.dataset.theme = localStorage.theme ?? (system.matches ? "dark" : "light");
  dispatchEvent(new Event("themechange"));
}

system.addEventListener("change", apply);
apply();
