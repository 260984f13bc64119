// The corpus: filters, charts, and the reports that pass.
import { CHARTS, analysedFor, chartRows, nameOf } from "./charts.js";
import { button, counted, fill, h, select } from "./dom.js";
import { SIDES, TRENDS, tone } from "./names.js";
import { remembered } from "./shell.js";

const PAGE = 50;
const STANCES = {
  present: "Present",
  "present,possible": "Present or possible",
  possible: "Possible",
  absent: "Absent",
};
const STATES = {
  failed: "Failed",
  aside: "Set aside",
  warned: "With a warning",
  alarm: "Impression alarm",
  disputed: "Rules and model disagree",
  unaccepted: "Corrected, not accepted",
  reviewed: "Reviewed",
  unreviewed: "Not reviewed",
};

const searching = remembered("search", { criteria: [], words: "", stance: "present", offset: 0 });

export function currentFilter() {
  const { criteria, words } = searching.get();
  return { criteria, words };
}

export function showOnly(state) {
  searching.set({ ...searching.get(), criteria: [{ group: "status", name: state }], words: "", offset: 0 });
}

/** `search(request)` is the service's, or the saved page's own. `actions` go in the heading. */
export async function corpusView(search, actions, notices = () => null) {
  const [total, banner, states, stances, criteria, list] = [
    "h1",
    "div",
    "div.states",
    "div.segments",
    "div.criteria",
    "section.card.list",
  ].map((name) => h(name));
  const charts = Object.entries(CHARTS).map(([group, title]) => {
    const [bars, base] = [h("div.bars", { "data-group": group }), h("span.source")];
    const card = h("section.card", { "aria-label": title }, h("header", {}, h("h2", {}, title), base), bars);
    return { group, bars, base, card };
  });
  const words = h("input.search", {
    type: "search",
    placeholder: "Search for a phrase or an id",
    "aria-label": "Search",
    maxlength: 300,
    spellcheck: "false",
    autocomplete: "off",
    value: searching.get().words,
  });
  let latest, timer;

  function change(changes) {
    searching.set({ ...searching.get(), offset: 0, ...changes });
    return refresh();
  }

  function setCriteria(next) {
    const done = change({ criteria: next });
    drawCriteria();
    return done;
  }

  /** A second click on a bar takes its filter off. */
  function toggle(criterion) {
    const all = searching.get().criteria;
    const others = all.filter((each) =>
      ["group", "name", "assertions"].some((key) => `${each[key]}` !== `${criterion[key]}`),
    );
    setCriteria(others.length < all.length ? others : [...all, criterion]);
  }

  function drawCriteria() {
    const all = searching.get().criteria;
    const rows = all.map((criterion, at) => {
      const set = (changes) =>
        change({ criteria: searching.get().criteria.with(at, { ...searching.get().criteria[at], ...changes }) });
      return criterionRow(criterion, set, () => setCriteria(searching.get().criteria.toSpliced(at, 1)));
    });
    fill(criteria, rows, all.length > 1 && button("Clear all", () => setCriteria([]), { kind: "quiet" }));
  }

  async function refresh() {
    const { stance, offset } = searching.get();
    const assertions = stance.split(",");
    const asked = (latest = search({ filter: currentFilter(), assertions, offset, limit: PAGE }));
    const found = await asked;
    if (asked !== latest) return;
    if (offset && offset >= found.total) return change({});
    fill(total, found.total < found.of && `${found.total.toLocaleString("en")} of `, counted(found.of, "report"));
    fill(banner, notices());
    for (const part of [words, stances, list]) part.hidden = !found.of;
    const present = Object.keys(STATES).filter((name) => found.counts.status[name]);
    fill(
      states,
      present.map((name) => {
        const label = [STATES[name], h("b", {}, found.counts.status[name].toLocaleString("en"))];
        return button(label, () => toggle({ group: "status", name }), { kind: `state.${name}`, "data-id": name });
      }),
    );
    fill(
      stances,
      Object.entries(STANCES).map(([name, label]) =>
        button(label, () => change({ stance: name }), { "aria-pressed": name === stance, "data-id": name }),
      ),
    );
    for (const { group, bars, base, card } of charts) {
      const analysed = analysedFor(group, found);
      card.hidden = !analysed;
      fill(base, analysed < found.total && `of the ${analysed.toLocaleString("en")} analysed`);
      bars.style.setProperty("--digits", `${found.total.toLocaleString("en").length}ch`);
      fill(
        bars,
        chartRows(group, found.counts[group], analysed, (name) => toggle({ group, name, assertions })),
      );
    }
    const turn = (to) => change({ offset: to }).then(() => list.scrollIntoView());
    fill(
      list,
      found.reports.map(reportRow),
      found.total ? pager(offset, found.total, turn) : h("p.none", {}, "No report passes these filters."),
    );
  }

  function moveInList(step) {
    const links = [...list.querySelectorAll("a")];
    links[Math.max(links.indexOf(document.activeElement) + step, 0)]?.focus();
  }

  words.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => change({ words: words.value }), 200);
  });
  drawCriteria();
  await refresh();
  return {
    element: h(
      "div.page",
      {},
      banner,
      h("div.heading", {}, total, words, actions),
      h("div.options", {}, stances, states),
      h(
        "div.charts",
        {},
        charts.map(({ card }) => card),
      ),
      criteria,
      list,
    ),
    refresh,
    keys: [
      [["/"], "Search", () => words.focus()],
      [["J"], "Next report", () => moveInList(1)],
      [["K"], "Previous report", () => moveInList(-1)],
    ],
  };
}

function criterionRow(criterion, set, remove) {
  const { group, name } = criterion;
  const title =
    group === "status" ? STATES[name] : nameOf(group, name) + (group === "xray" ? " by the X-ray model" : "");
  const choice = (key, any, names) =>
    select([["", any], ...Object.entries(names)], criterion[key], {
      "aria-label": key,
      onchange: (event) => set({ [key]: event.target.value || null }),
    });
  const stances = Object.entries({ ...STANCES, "present,possible,absent": "Any assertion" }).map(([value, label]) => [
    value,
    label.toLowerCase(),
  ]);
  const stance =
    group !== "status" &&
    select(stances, criterion.assertions.join(), {
      "aria-label": "assertion",
      onchange: (event) => set({ assertions: event.target.value.split(",") }),
    });
  const resize = ({ target }) =>
    target.validity.valid && set({ larger_than: target.value === "" ? null : target.valueAsNumber });
  const size = h("input", {
    type: "number",
    min: 0,
    max: 9999,
    step: "any",
    value: criterion.larger_than,
    oninput: resize,
  });
  const details = (group === "anatomy" || group === "station") && [
    group === "anatomy" && choice("type", "any type", { Lesion: "lesion", Medical_Problem: "problem" }),
    choice("side", "any side", SIDES),
    choice("trend", "any trend", TRENDS),
    h("label", {}, group === "station" ? "short axis over" : "larger than", size, "mm"),
  ];
  return h(
    "div.criterion",
    {},
    h("b", {}, title),
    stance,
    details,
    button("×", remove, { kind: "quiet", "aria-label": `Remove the filter ${title}` }),
  );
}

function reportRow({ key, id, about, excerpt, tags, error, set_aside, accepted }) {
  const shown = tags
    .slice(0, 3)
    .map(([name, assertion]) => h(`span.tag.${tone(assertion, name)}`, {}, name, assertion === "possible" && "?"));
  const marks = [shown, tags.length > shown.length && h("span.dim", {}, `+${tags.length - shown.length}`)];
  const reviewed = accepted?.length > 0 && h("span.tick", { title: `Accepted: ${accepted.join(", ")}` }, "Reviewed");
  const name = h("span.id", {}, h("b", {}, id), h("span.dim", {}, about.join(" · ")));
  const words = error
    ? h(
        set_aside ? "span.excerpt" : "span.excerpt.failure",
        {},
        h("b", {}, set_aside ? "Set aside. " : "Failed. "),
        error,
      )
    : h("span.excerpt", {}, excerpt || "No text.");
  return h(
    "a.entry",
    { href: `#/report/${key}`, translate: "no", "data-id": key },
    name,
    words,
    h("span.tags", {}, marks, reviewed),
  );
}

function pager(offset, total, turn) {
  const range = `${(offset + 1).toLocaleString("en")} to ${Math.min(offset + PAGE, total).toLocaleString("en")} of ${total.toLocaleString("en")}`;
  const earlier = button("Earlier", () => turn(offset - PAGE), { disabled: !offset, "data-id": "earlier" });
  const later = button("Later", () => turn(offset + PAGE), { disabled: offset + PAGE >= total, "data-id": "later" });
  return total > PAGE && h("div.pager", {}, h("span.dim", {}, range), earlier, later);
}
