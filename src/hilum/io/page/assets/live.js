// The page as `hilum serve` runs it.
import { call, download } from "./api.js";
import { corpusView, currentFilter } from "./corpus.js";
import { ask, button, counted, field, fill, h, notice, select } from "./dom.js";
import { Editor } from "./editor.js";
import { TASKS, terms } from "./names.js";
import { pasteView } from "./paste.js";
import { ReportView, cohortSteps } from "./report.js";
import { QUEUES, nextInQueue, reviewView, reviewedTasks } from "./review.js";
import { refreshView, startShell, statusLine, toast } from "./shell.js";

const POLL_MILLISECONDS = 1000;
const FORMATS = [
  ["csv reports", "CSV, a row for each report"],
  ["csv findings", "CSV, a row for each finding"],
  ["csv nodes", "CSV, a row for each lymph node"],
  ["xlsx reports", "Excel, with every table"],
  ["jsonl reports", "JSON Lines, the whole records"],
  ["fhir.ndjson reports", "FHIR"],
  ["html reports", "A read-only copy of this page"],
];

let overview;
const isBusy = () => ["checking", "analysing"].includes(overview.state);

async function update() {
  overview = await call("GET", "corpus");
  Object.assign(terms, overview.terminology);
  const progress = {
    checking: "Comparing the input with the database",
    analysing: `Analysing: ${counted(overview.reports, "report")} so far`,
  };
  fill(statusLine, isBusy() && h("span.pulse"), progress[overview.state] ?? (overview.reports > 0 && overview.name));
}

async function follow() {
  while (isBusy()) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    await update();
    refreshView();
  }
}

function corpusNotices() {
  if (overview.error) return notice("error", overview.error, " These reports are only a part of the corpus.");
  if (isBusy())
    return notice(
      "info",
      "The corpus is still being read, so these counts will change. You can read and correct reports now.",
    );
  return (
    !overview.reports &&
    notice(
      "info",
      "There is no corpus yet. Open a file, or start Hilum as ",
      h("code", {}, "hilum serve reports.csv"),
      ".",
    )
  );
}

async function openCorpus() {
  const form = await ask(
    "Open a corpus",
    [
      field("A file of reports, up to 64 MB", h("input", { type: "file", name: "file", required: true })),
      field("The column with the text, if it is not obvious", h("input", { name: "text_column" })),
      h("p.dim", {}, `It takes the place of the corpus in ${overview.name}. Every review is kept.`),
    ],
    "Open",
  );
  if (!form) return;
  const body = new FormData();
  for (const [name, value] of Object.entries(form)) if (value) body.append(name, value);
  await call("POST", "corpus/upload", body).catch((error) =>
    ask("The file was not opened", notice("error", error.message), null),
  );
  await update();
  refreshView();
  follow();
}

function corpusActions() {
  return [overview.takes_upload && button("Open a file", openCorpus), button("Export cohort", exportCohort)];
}

async function exportCohort() {
  const text = h("label", {}, h("input", { type: "checkbox", name: "text", checked: true }), "With the reports' text");
  const form = await ask(
    "Export this cohort",
    [field("Format", select(FORMATS, null, { name: "format" })), text],
    "Export",
  );
  if (!form) return;
  const [format, table] = form.format.split(" ");
  toast("Writing the file…");
  await download("POST", "corpus/export", { filter: currentFilter(), format, table, text: Boolean(form.text) });
}

function queueSteps(queue, { key, record }) {
  const next = () => nextInQueue(queue, key);
  const done = Math.min(
    ...reviewedTasks
      .get()
      .filter((task) => record[task])
      .map((task) => overview.accepted[task]),
    overview.reviewed,
  );
  const progress = `${done.toLocaleString("en")} of ${overview.reports.toLocaleString("en")} reviewed`;
  const actions = [h("span.queue", {}, `${QUEUES[queue]} · ${progress}`), button("Next", next, { key: "N" })];
  return { next, actions, keys: [[["N"], "Next report in the queue", next]] };
}

async function reportView(key, queue) {
  const path = `reports/${encodeURIComponent(key)}`;
  const neighbour = async (order) => (await call("POST", "corpus/step", { order, key, filter: currentFilter() })).key;
  const isQueued = Object.hasOwn(QUEUES, queue);
  const [view] = await Promise.all([call("GET", path), isQueued && update()]);
  const hidden = Object.keys(TASKS).filter((task) => isQueued && !reviewedTasks.get().includes(task));
  const steps = isQueued ? queueSteps(queue, view) : cohortSteps(neighbour);
  const pictureOf = (label) => call("GET", `${path}/image${label ? `?${new URLSearchParams({ label })}` : ""}`);
  const page = new ReportView(view, steps.actions, pictureOf, hidden);
  const editor = new Editor(page, reviewedTasks.get(), steps.next);
  const leaving = steps.keys.map(([names, help, action]) => [names, help, () => editor.run(action)]);
  const tab = isQueued ? "review" : "corpus";
  return {
    element: page.element,
    keys: [...editor.keys, ...leaving],
    shown: () => page.shown(),
    close: () => editor.close(),
    tab,
  };
}

const views = {
  corpus: () =>
    update().then(() =>
      corpusView((request) => call("POST", "corpus/search", request), corpusActions(), corpusNotices),
    ),
  review: () => update().then(() => reviewView(() => overview)),
  report: reportView,
  paste: pasteView,
};

try {
  await update();
  const tabs = [
    ["corpus", "Corpus"],
    ["review", "Review"],
    ["paste", "Paste"],
  ];
  startShell(views, tabs, overview.reports || isBusy() ? "corpus" : "paste", h("a.quiet", { href: "docs" }, "API"));
  follow();
} catch (error) {
  document.body.append(h("div.page", {}, notice("error", error.message)));
}
