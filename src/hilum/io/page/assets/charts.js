// A cohort's counts as bars, each of which is also a filter.
import { h, percent } from "./dom.js";
import { organ, stationsUnder, terms } from "./names.js";

export const CHARTS = { label: "Labels", anatomy: "Findings by anatomy", station: "Lymph nodes by station" };

const CHILDREN = {
  label: (parent, names) => (parent ? [] : names),
  anatomy: (parent, names) =>
    names.filter((name) => name && (name.includes("/") ? name.split("/")[0] : null) === parent),
  station: (parent) => stationsUnder(parent),
};

export function nameOf(group, name) {
  if (!name) return group === "station" ? "Any lymph node" : "Any finding";
  return group === "anatomy" ? organ(name) : name;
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
    return children.sort(order).map((name) => [bar(name, depth), rows(name, depth + 1)]);
  }

  return names.length ? [counts[""] && bar("", 0), rows(null, 0)] : h("p.none", {}, "None in these reports.");
}
