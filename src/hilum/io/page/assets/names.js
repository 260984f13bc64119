// The record's values in a radiologist's words.

/** Python's `terminology()`, filled in as the page starts. */
export const terms = { classes: [], anatomy: [], stations: {}, set_aside: [] };

export const ASSERTIONS = ["present", "possible", "absent"];
export const SIDES = { left: "left", right: "right", bilateral: "bilateral" };
export const TYPES = { Lesion: "Lesion", Medical_Problem: "Problem", Indication: "Indication" };
export const TRENDS = {
  new: "new",
  increasing: "increasing",
  decreasing: "decreasing",
  "no-change": "stable",
  disappear: "resolved",
};
export const TASKS = { labels: "Labels", findings: "Findings", nodes: "Lymph nodes", impression: "Drafted impression" };

export function organ(name) {
  const [parent, child] = name.split("/");
  return (child && child !== "Undetermined" ? child : parent).replace(" and or ", " or ");
}

export function stationsUnder(parent) {
  return Object.keys(terms.stations).filter((name) => terms.stations[name] === parent);
}

export function millimetres(dimensions) {
  const known = (dimensions ?? []).filter(Boolean);
  return known.length ? `${known.join(" × ")} mm` : "";
}

export function listed(words) {
  return new Intl.ListFormat("en-GB").format(words);
}

/** The colour of an assertion. "No Finding" is good news when it is present. */
export function tone(assertion, name) {
  return name === "No Finding" && assertion === "present" ? "normal" : assertion;
}
