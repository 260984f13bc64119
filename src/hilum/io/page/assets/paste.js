// Trying one report. Nothing is stored unless it is kept.
import { call } from "./api.js";
import { button, field, fill, h, notice } from "./dom.js";
import { ReportView } from "./report.js";
import { go } from "./shell.js";

const area = h("textarea", {
  "aria-label": "Report",
  placeholder: "Paste a radiology report here.",
  spellcheck: "false",
  translate: "no",
});
const picker = h("input", { type: "file" });
let result = null;

function upload(path, extra) {
  const form = new FormData();
  for (const [name, value] of Object.entries({ image: picker.files[0], text: area.value, ...extra }))
    if (value) form.append(name, value);
  return call("POST", path, form);
}

export async function pasteView(step) {
  if (step && result) return resultView(result);
  const fault = h("div");
  const analyse = async () => {
    start.disabled = true;
    const report = { id: "Pasted report", text: area.value };
    try {
      [result] = (
        await (picker.files.length ? upload("analyze/image", report) : call("POST", "analyze", { reports: [report] }))
      ).results;
      go("paste", "result");
    } catch (error) {
      fill(fault, notice("error", error.message));
    }
    start.disabled = false;
  };
  const start = button("Analyse", analyse, { kind: "primary", key: "Ctrl ↵" });
  const clear = button("Clear", () => (area.value = picker.value = ""));
  area.onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && start.click();
  const heading = h(
    "div.heading",
    {},
    h("h1", {}, "Paste a report"),
    h("span.dim", {}, "Nothing is stored unless you keep it."),
  );
  const controls = h(
    "div.inline",
    {},
    field("Chest X-ray, if there is one (DICOM, PNG or JPEG)", picker),
    h("span.gap"),
    clear,
    start,
  );
  return { element: h("div.page.paste", {}, heading, fault, area, controls), shown: () => area.focus() };
}

function resultView(record) {
  const keep = async (event) => {
    const { currentTarget } = event;
    currentTarget.disabled = true;
    const { key } = await call("POST", "reports", { text: record.text }).finally(
      () => (currentTarget.disabled = false),
    );
    go("report", key);
  };
  const title = record.image && "The text is kept, and the image is not";
  const actions = [
    button("Edit the text", () => go("paste")),
    record.text.trim() && button("Keep and review", keep, { kind: "primary", title }),
  ];
  const view = new ReportView({ record }, actions, (label) => upload("analyze/image/explain", { label }));
  return { element: view.element, keys: view.keys, shown: () => view.shown() };
}
