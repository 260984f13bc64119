// The frame around every view: the bar, the address, the keys, and what the browser remembers.
import { ask, button, fill, h, notice } from "./dom.js";

const stage = h("main");
const message = h("div.toast", { role: "status" });
export const statusLine = h("span.status", { role: "status" });

let current = {};
let toastTimer;

/** Settings that outlast a reload. Filters may name a patient, so they stay out of the address and its history. */
export function remembered(name, initial, storage = "sessionStorage") {
  const key = `hilum ${location.pathname} ${name}`;
  let value = initial;
  try {
    value = JSON.parse(window[storage].getItem(key)) ?? initial;
  } catch {
    return { get: () => value, set: (next) => (value = next) }; // A sandboxed preview has no storage.
  }
  return { get: () => value, set: (next) => window[storage].setItem(key, JSON.stringify((value = next))) };
}

export function toast(text) {
  message.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => message.replaceChildren(), 5000);
}

export function go(...parts) {
  location.hash = `/${parts.filter(Boolean).join("/")}`;
}

export function refreshView() {
  current.refresh?.();
}

/**
 * `views` maps the first part of the address to a function of the rest, which gives `{element, keys, refresh, shown}`.
 * `keys` maps a key to its help text and action.
 */
export function startShell(views, tabs, home, extras = []) {
  const links = tabs.map(([name, label]) => h("a", { href: `#/${name}` }, label));
  const tools = [button("Keys", showKeys, { kind: "quiet", key: "?" }), themeButton()];
  const bar = h("header.bar", {}, h("span.brand", {}, "Hilum"), h("nav", {}, links), statusLine, extras, tools);
  document.body.append(bar, stage, message);

  async function show() {
    const address = location.hash;
    const [name, ...rest] = address.slice(2).split("/");
    const known = Object.hasOwn(views, name) ? name : home;
    current.close?.();
    current = {};
    const view = await Promise.resolve(views[known](...rest)).catch((error) => ({
      element: h("div.page", {}, notice("error", error.message)),
    }));
    if (address !== location.hash) return;
    current = view;
    links.forEach((link, at) => link.setAttribute("aria-current", tabs[at][0] === (view.tab ?? known) && "page"));
    document.activeElement?.blur(); // Or Enter would follow the last link again.
    fill(stage, view.element);
    view.shown?.();
  }

  addEventListener("hashchange", show);
  addEventListener("keydown", onKey);
  addEventListener("unhandledrejection", (event) => toast(event.reason.message));
  return show();
}

function onKey(event) {
  if (event.altKey || event.target.closest("input, textarea, select") || document.querySelector("dialog[open]")) return;
  if (event.key === "Enter" && event.target.closest("button, a, summary")) return;
  const shift = event.shiftKey && /^([a-z]|Arrow.*)$/i.test(event.key) ? "Shift+" : "";
  const name =
    (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + shift + event.key.replace(/^[a-z]$/, (c) => c.toUpperCase());
  const action = name === "?" ? showKeys : current.keys?.find(([names]) => names.includes(name))?.[2];
  if (!action) return;
  event.preventDefault();
  action(event, name);
}

function showKeys() {
  const arrows = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };
  const shown = (name) =>
    h(
      "kbd",
      {},
      name.replace(/Arrow.*/, (arrow) => arrows[arrow]),
    );
  const rows = (current.keys ?? []).map(([names, help]) => [h("dt", {}, names.map(shown)), h("dd", {}, help)]);
  ask("Keys", rows.length ? h("dl.keys", {}, rows) : h("p", {}, "This view has no keys of its own."), null);
}

function themeButton() {
  const theme = remembered("theme", "", "localStorage");
  const apply = () => (document.documentElement.style.colorScheme = theme.get());
  apply();
  const flip = () => {
    const isDark = theme.get() ? theme.get() === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    theme.set(isDark ? "light" : "dark");
    apply();
  };
  return button(h("span.half"), flip, { kind: "quiet", "aria-label": "Light or dark", title: "Light or dark" });
}
