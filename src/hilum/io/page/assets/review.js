// The review's home: the queues, precision and recall so far, and the export of gold.
import { call, download } from "./api.js";
import { showOnly } from "./corpus.js";
import { button, counted, field, fill, h, notice, percent } from "./dom.js";
import { TASKS } from "./names.js";
import { reviewer } from "./saving.js";
import { go, remembered, toast } from "./shell.js";

export const QUEUES = { random: "Random sample", disagreement: "Disagreements first" };
export const reviewedTasks = remembered("tasks", ["labels", "findings", "nodes"], "localStorage");

const client = remembered("client", null);
client.set(client.get() ?? crypto.getRandomValues(new Uint32Array(2)).join());
let skipped = [];

/** Open the queue's next report. `leaving` is passed over until the queue is started again. */
export async function nextInQueue(order, leaving) {
  skipped = leaving ? [...skipped.slice(-999), leaving] : [];
  const { key } = await call("POST", "corpus/step", {
    order,
    tasks: reviewedTasks.get(),
    client: client.get(),
    skipped,
  });
  if (key) return go("report", key, order);
  toast("This queue has no more reports for the tasks that you judge.");
  go("review");
}

export async function reviewView(overview) {
  const [estimate, gold, queues] = [h("div.body"), h("div.body"), h("div.queues")];
  let state;

  async function refresh() {
    if (overview().state === state) return;
    state = overview().state;
    fill(estimate, estimateBody(overview(), (await call("GET", "estimate")).measures));
    fill(gold, goldBody(overview()));
    fill(queues, queueChoices(overview()));
  }

  await refresh();
  const card = (title, body) => h("section.card", { "aria-label": title }, h("header", {}, h("h2", {}, title)), body);
  const name = field(
    "Your name, for the record",
    h("input", { value: reviewer.get(), maxlength: 80, oninput: (event) => reviewer.set(event.target.value) }),
  );
  const left = [card("Queue", h("div.body", {}, name, taskChoices(), queues)), card("Gold", gold)];
  const keys = Object.entries(QUEUES).map(([order, title]) => [
    [title[0]],
    title,
    () => queues.querySelector(`[data-id=${order}]`).click(),
  ]);
  const columns = h("div.review", {}, h("div", {}, left), card("Precision and recall so far", estimate));
  return { element: h("div.page", {}, h("div.heading", {}, h("h1", {}, "Review")), columns), refresh, keys };
}

function taskChoices() {
  const onchange = (event) => {
    const chosen = [...event.currentTarget.querySelectorAll(":checked")].map((box) => box.value);
    if (chosen.length) reviewedTasks.set(chosen);
    else event.target.checked = true;
  };
  const box = (task) =>
    h(
      "label",
      {},
      h("input", { type: "checkbox", value: task, checked: reviewedTasks.get().includes(task) }),
      TASKS[task],
    );
  return h("fieldset", { onchange }, h("legend", {}, "The tasks that you will judge"), Object.keys(TASKS).map(box));
}

function queueChoices({ reports, disputed, models }) {
  const hasModel = Object.entries(models).some(([task, name]) => name !== `${task}-rules`);
  const disputes =
    disputed || hasModel
      ? `Rules and model differ on ${counted(disputed, "report")}. These teach a model the most.`
      : "Start Hilum with --model to see where it differs from the rules.";
  const choice = (order, help, enabled, kind) => [
    button(QUEUES[order], () => nextInQueue(order), {
      kind,
      key: QUEUES[order][0],
      disabled: !enabled,
      "data-id": order,
    }),
    h("span.dim", {}, help),
  ];
  return [
    choice("random", "Measures how good the analysis is. Do not skip hard reports.", reports, "primary"),
    choice("disagreement", disputes, disputed),
  ];
}

/** A third of the reviews are held out until the first export. Then the number stays, so that the parts stay apart. */
function goldBody({ name, reviewed, sampled, unaccepted, detached }) {
  const kept = remembered(`held out of ${name}`, 0, "localStorage");
  const value = Math.min(sampled, kept.get() || Math.ceil(reviewed / 3));
  const heldOut = h("input", { type: "number", min: 0, max: sampled, required: true, value });
  const old = h("input", { type: "checkbox" });
  const save = (label, part, enabled) => {
    const onclick = () => {
      if (!heldOut.reportValidity()) return;
      if (part !== "all") kept.set(heldOut.valueAsNumber);
      download("GET", `gold?${new URLSearchParams({ part, held_out: heldOut.value, detached: old.checked })}`);
    };
    return button(label, onclick, { disabled: !enabled });
  };
  const show = h("a", { href: "#/corpus", onclick: () => showOnly("unaccepted") }, "Show them");
  return [
    h("p", {}, h("b", {}, counted(reviewed, "report")), " with accepted tasks. Only those tasks are exported."),
    unaccepted > 0 &&
      notice(
        "warning",
        `Corrections to ${counted(unaccepted, "report")} are not yet accepted, and are left out. `,
        show,
      ),
    detached > 0 &&
      h("label", {}, old, `Add ${counted(detached, "review")} of texts that have changed or left the corpus`),
    sampled > 0 &&
      h("label", {}, "Hold out the first", heldOut, `of the random sample's ${counted(sampled, "report")} to test on`),
    h(
      "div.inline",
      {},
      save("Export to train on", "rest", reviewed || detached),
      save("Export to test on", "sample", sampled),
      save("Export all", "all", reviewed || detached),
    ),
    h(
      "pre",
      {},
      "hilum train findings --train gold-rest.jsonl -o model\nhilum evaluate gold-sample.jsonl --model model --compare rules",
    ),
  ];
}

function estimateBody({ state, failed, models }, measures) {
  if (state !== "ready")
    return h("p.dim", {}, "A sample stands for the whole corpus, so the figures wait until all of it is analysed.");
  if (!measures.length)
    return h(
      "p.dim",
      {},
      "Review the random sample to see them. Reports that you pick yourself do not count, since they would bias the figures.",
    );
  const row = (name, each, size) =>
    h(name, {}, h("th", {}, each.title), h("td.dim", {}, size), figure(each.precision), figure(each.recall));
  const rows = measures.map((each) => row("tr", each, each.reports.toLocaleString("en")));
  const classes = measures.flatMap((each) => each.classes ?? []).map((each) => row("tr.part", each));
  const isLearned = measures.some(({ task }) => models[task] && models[task] !== `${task}-rules`);
  return [
    h(
      "table.estimate",
      {},
      h(
        "tr",
        {},
        ["", "Reports", "Precision", "Recall"].map((name) => h("th", {}, name)),
      ),
      rows,
      classes,
    ),
    h(
      "p.dim",
      {},
      "With 95% intervals. The sample ends at the first report of the random order that is not yet accepted.",
    ),
    failed > 0 &&
      notice(
        "warning",
        `The analysis of ${counted(failed, "report")} failed, and what it left out is not in these figures.`,
      ),
    isLearned && notice("warning", "If the model was trained on reports of the sample, these figures are too high."),
  ];
}

function figure(measured) {
  if (!measured) return h("td.dim", {}, "no cases");
  const [low, high] = measured.interval;
  const range = h("span.range", { style: { left: `${low * 100}%`, width: `${(high - low) * 100}%` } });
  const scale = h(
    "div.scale",
    { "aria-hidden": true },
    range,
    h("span.point", { style: { left: `${measured.value * 100}%` } }),
  );
  const bounds = h("span.dim", {}, ` ${Math.floor(low * 100)}–${Math.ceil(high * 100 - 1e-9)}%`);
  return h("td", { title: `${measured.right} of ${measured.of}` }, h("b", {}, percent(measured.value)), bounds, scale);
}
