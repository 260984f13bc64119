// Building the page. Strings only ever become text nodes or attribute values, so a report can never be markup.

/** An element from "tag.class.class", its attributes and handlers, and its children. */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null || (value === false && !key.startsWith("aria-"))) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else element.setAttribute(key, value === true && !key.startsWith("aria-") ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Focus stays on whatever has the same data-id. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.id;
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  if (focused) element.querySelector(`[data-id="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  return element;
}

export function button(label, onclick, properties = {}) {
  const { kind, key, ...rest } = properties;
  const hint = key && h("kbd", { "aria-hidden": true }, key);
  return h(kind ? `button.${kind}` : "button", { type: "button", onclick, ...rest }, label, hint);
}

/** `choices` are pairs of a value and its label. */
export function select(choices, chosen, properties = {}) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === (chosen ?? "") }, label));
  return h("select", properties, options);
}

export function field(label, control) {
  return h("label.field", {}, h("span", {}, label), control);
}

export function notice(kind, ...children) {
  return h(`div.notice.${kind}`, { role: kind === "error" ? "alert" : "note" }, children);
}

/** Only none is 0%, and only all is 100%. */
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return `${share < 1 ? Math.min(Math.round(share * 100), 99) : 100}%`;
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A modal form. Gives its values by name, or null if it was cancelled. */
export function ask(title, content, action = "Save") {
  const buttons = [action && button("Cancel", () => dialog.close()), h("button.primary", {}, action || "Close")];
  const form = h("form", {}, h("h2", { translate: "no" }, title), content, h("div.buttons", {}, buttons));
  const dialog = h("dialog", { "aria-label": title }, form);
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve(Object.fromEntries(new FormData(form)));
      dialog.close();
    });
    form.addEventListener("keydown", (event) => {
      const submits = event.target.tagName === "SELECT" || event.ctrlKey || event.metaKey;
      if (event.key !== "Enter" || !submits) return;
      event.preventDefault();
      form.requestSubmit();
    });
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(null);
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}
