// The cards beside the text: labels, findings, nodes on the station tree, and the draft with its alarms.
import { button, h } from "./dom.js";
import { TASKS, TRENDS, TYPES, millimetres, organ, stationsUnder, terms, tone } from "./names.js";

const NOT_A_NODE = "Not a lymph node";

/** `row(item, ...cells)` makes an item's row, and `tools(task)` whatever else goes in a card's heading. */
export function taskCards(record, items, text, row, tools) {
  const bodies = { labels: labelRows, findings: findingRows, nodes: stationTree, impression: draftBody };
  return Object.keys(TASKS)
    .filter((task) => record[task])
    .map((task) => {
      const own = items.filter((item) => item.task === task);
      const body = (own.length > 0 || task === "impression") && bodies[task](own, text, row, record);
      const source = [!body && h("span.dim", {}, "None"), h("span.source", {}, sourceOf(record, task))];
      const head = h(
        "header",
        { tabindex: -1, "data-id": task, "data-stop": true },
        h("h2", {}, TASKS[task]),
        source,
        tools(task),
      );
      return h("section.card", { "aria-label": TASKS[task], "data-task": task }, head, body);
    });
}

function sourceOf(record, task) {
  const name = record.models?.[task];
  return name === "partly corrected" ? name : name && `by ${name.replace(`${task}-rules`, "rules")}`;
}

/** One side of a disagreement, without the scorer's spelling. */
function opinion(answer, about) {
  if (!answer)
    return (
      ["anatomy", "size", "trend"].map((name) => about.startsWith(name) && `no ${name}`).find(Boolean) ?? "nothing"
    );
  if (["anatomy span", "size"].includes(about)) return `“${answer}”`;
  const names = answer
    .split("; ")
    .map((name) => TYPES[name] ?? TRENDS[name] ?? (terms.anatomy.includes(name) ? organ(name) : name));
  return [...new Set(names)].join(", ");
}

/** What the rules say of a model's item, where they differ. */
export function disagreementNote(disagreements) {
  const opinions = new Set(disagreements.map(({ rules, about }) => opinion(rules, about)));
  if (opinions.size > 1) opinions.delete("nothing"); // The rules have these words as another type.
  return opinions.size > 0 && h("span.flag", {}, `Rules: ${[...opinions].join("; ")}`);
}

/** Those that belong to no item. A click selects their words, ready to be added. */
export function disagreementCard(disagreements, text) {
  const rows = disagreements.map((each) => {
    const { about, words, rules, model, task } = each;
    const name = each.end ? button(words, () => text.select(each), { kind: "quiet" }) : words || about;
    const answers = [rules, model].map((answer) => h("td", {}, opinion(answer, about)));
    return h("tr", {}, h("th", {}, name), answers, h("th", {}, TASKS[task] ?? "X-ray"));
  });
  const head = h(
    "tr",
    {},
    ["", "Rules", "Model", ""].map((name) => h("th", {}, name)),
  );
  const title = h("header", {}, h("h2", {}, "Where rules and model disagree"));
  return (
    rows.length > 0 &&
    h("section.card.disagreements", { translate: "no", tabindex: 0 }, title, h("table", {}, head, rows))
  );
}

export function metadataCard(metadata) {
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const rows = Object.entries(metadata ?? {}).map(([name, value]) =>
    h("tr", {}, h("th", {}, name), h("td", {}, shown(value))),
  );
  return rows.length > 0 && h("details.card", {}, h("summary", {}, "Metadata"), h("table", { translate: "no" }, rows));
}

function verdict(item) {
  return h(`span.verdict.${tone(item.assertion, item.value)}`, {}, item.assertion);
}

function particulars(...parts) {
  return h("span.dim", {}, parts.filter(Boolean).join(" · "));
}

function labelRows(items, text, row) {
  return items.map((item) => {
    const quotes = new Set(
      item.marks.filter((span) => span.assertion === item.assertion).map((span) => text.slice(span).toLowerCase()),
    );
    return row(item, verdict(item), h("span.what", {}, h("b", {}, item.value), particulars(...quotes)));
  });
}

function findingRows(items, text, row, record) {
  let last;
  return items.map((item) => {
    const finding = item.value;
    const section = record.sections?.findLast((each) => each.start <= finding.trigger.start)?.name;
    const heading = section !== last && h("h3", {}, (last = section));
    const places = finding.anatomy.length ? finding.anatomy : [finding.implied_anatomy].filter(Boolean);
    const prior = millimetres(finding.prior_size?.mm);
    const details = particulars(
      [...new Set(places.map((place) => organ(`${place.parent}/${place.child}`)))].join(", "),
      finding.side,
      millimetres(finding.size?.mm),
      [TRENDS[finding.trend], prior && `from ${prior}`].filter(Boolean).join(" "),
      finding.suv_max && `SUV ${finding.suv_max}`,
    );
    const what = h("span.what", {}, h("b", {}, text.slice(finding.trigger)), details);
    return [heading, row(item, verdict(item), what, h("span.type", {}, TYPES[finding.type]))];
  });
}

function stationTree(items, text, row) {
  function branch(station) {
    const rows = items
      .filter((item) => item.value.station === station)
      .map((item) => {
        const node = item.value;
        const size = millimetres([node.long_axis_mm, node.short_axis_mm]);
        const slice = [node.series && `series ${node.series}`, node.image && `image ${node.image}`]
          .filter(Boolean)
          .join(", ");
        const what = [h("b", {}, size || text.slice(node)), particulars(node.side, TRENDS[node.trend], slice)];
        return row(item, verdict(item), h("span.what", {}, what));
      });
    const below = stationsUnder(station).map(branch).filter(Boolean);
    return (
      (rows.length > 0 || below.length > 0) &&
      h("li", {}, h("div.station", {}, station), rows, below.length > 0 && h("ul", {}, below))
    );
  }
  const groups = stationsUnder(null).map((group) => [group, branch(group)]);
  const silent = groups.filter(([group, found]) => !found && group !== NOT_A_NODE).map(([group]) => group);
  return [
    h(
      "ul.tree",
      {},
      groups.map(([, found]) => found),
    ),
    silent.length > 0 && h("p.none", {}, `Not mentioned: ${silent.join(", ")}.`),
  ];
}

function draftBody(items, text, row, record) {
  const alarms = items.map((item) => {
    const where = item.where === "problems" ? "In the draft" : "In the report's own impression";
    const quote = item.where === "problems" && item.value.in_impression?.text;
    const what = h("span.what", {}, h("span", {}, item.value.message || item.value.kind), particulars(where, quote));
    return row(item, h("span.verdict.alarm", {}, "check"), what);
  });
  return [
    record.impression.text ? h("p.draft", { translate: "no" }, record.impression.text) : h("p.none", {}, "No draft."),
    alarms,
  ];
}
