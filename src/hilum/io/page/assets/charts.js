// A cohort's counts as bars, each of which is also a filter.
import { button, h, percent } from "./dom.js";
import { organ, stationsUnder, terms } from "./names.js";

export const CHARTS = {
  label: "Labels",
  anatomy: "Findings by anatomy",
  station: "Lymph nodes by station",
  xray: "By the X-ray model",
};

const TASK_OF_CHART = { label: "labels", anatomy: "findings", station: "nodes" };
const unfolded = new Set();

const CHILDREN = {
  label: (parent, names) => (parent ? [] : names),
  anatomy: (parent, names) =>
    names.filter((name) => name && (name.includes("/") ? name.split("/")[0] : null) === parent),
  station: (parent) => stationsUnder(parent),
  xray: (parent, names) => (parent ? [] : names),
};

export function nameOf(group, name) {
  if (!name) return group === "station" ? "Any lymph node" : "Any finding";
  return group === "anatomy" ? organ(name) : name;
}

/** How many of a cohort's reports have a result for a chart. Its shares are of these. */
export function analysedFor(group, { total, counts: { status } }) {
  return group === "xray" ? (status["has xray"] ?? 0) : total - (status[`lacks ${TASK_OF_CHART[group]}`] ?? 0);
}

/** The rows of one chart, the commonest first, with each name's own parts under it. */
export function chartRows(group, counts, total, pick) {
  const names = Object.keys(counts);
  const most = Math.max(...Object.values(counts));
  const order = (one, other) =>
    counts[other] - counts[one] || terms.classes.indexOf(one) - terms.classes.indexOf(other);

  function bar(name, depth) {
    const count = counts[name];
    const label = nameOf(group, name);
    const properties = {
      type: "button",
      "data-id": `${group} ${name}`,
      "data-depth": depth,
      title: label,
      onclick: () => pick(name),
    };
    const level = h("span.level", { style: { width: `${(count / most) * 100}%` } });
    const figures = [h("span.count", {}, count.toLocaleString("en")), h("span.share", {}, percent(count / total))];
    return h("button.bar-row", properties, h("span.name", {}, label), h("span.track", {}, level), figures);
  }

  function rows(parent, depth) {
    const children = CHILDREN[group](parent, names).filter((name) => counts[name]);
    return children.sort(order).map((name) => {
      const [own, parts] = [bar(name, depth), rows(name, depth + 1)];
      return group === "anatomy" && parts.length ? foldedRows(name, own, parts) : [own, parts];
    });
  }

  return names.length ? [counts[""] && bar("", 0), rows(null, 0)] : h("p.none", {}, "None in these reports.");
}

/** A system's organs show on demand, or the first system would fill the chart. */
function foldedRows(name, own, parts) {
  const organs = h("div", { hidden: !unfolded.has(name) }, parts);
  const flip = () => {
    organs.hidden = !organs.hidden;
    unfolded[organs.hidden ? "delete" : "add"](name);
    fold.setAttribute("aria-expanded", !organs.hidden);
  };
  const fold = button("", flip, { kind: "fold", "aria-label": `Parts of ${name}`, "aria-expanded": !organs.hidden });
  own.addEventListener("click", () => unfolded.add(name));
  return [h("div.system", {}, fold, own), organs];
}
