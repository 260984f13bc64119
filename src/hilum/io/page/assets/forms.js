// The dialogs that add or change an item. Each gives the new value, or null if it was cancelled.
import { ask, field, h, select } from "./dom.js";
import { ASSERTIONS, SIDES, TRENDS, TYPES, organ, terms } from "./names.js";

const same = (names) => names.map((name) => [name, name]);
const optional = (names) => [["", "not stated"], ...Object.entries(names)];
const choose = (label, name, choices, chosen) => field(label, select(choices, chosen, { name }));
const assertionField = (assertion) => choose("Assertion", "assertion", same(ASSERTIONS), assertion);
const sideAndTrend = (value) => [
  choose("Side", "side", optional(SIDES), value.side),
  choose("Trend", "trend", optional(TRENDS), value.trend),
];

/** Nothing is chosen for the reviewer, so that Enter alone never records a guess. */
function required(label, name, choices, chosen) {
  return field(label, select([["", "Type or choose"], ...choices], chosen, { name, required: true }));
}

/** By the organ's name, so that typing "liv" finds the liver. */
function categories() {
  const label = (name) => (name.endsWith("/Undetermined") ? organ(name) : `${organ(name)} (${name.split("/")[0]})`);
  return terms.anatomy.map((name) => [name, label(name)]).sort((one, other) => one[1].localeCompare(other[1]));
}

function placed(span, category) {
  const [parent, child] = category.split("/");
  return { ...span, parent, child };
}

/** The cue explained the old assertion, and does not explain a new one. */
export function asserted(value, assertion) {
  return value.cue && assertion !== value.assertion ? { ...value, assertion, cue: null } : { ...value, assertion };
}

export function labelForm(name, assertion = "present") {
  return ask(name ?? "Add a label", [required("Class", "name", same(terms.classes), name), assertionField(assertion)]);
}

export async function findingForm(finding, text) {
  const places = finding.anatomy.map((place, at) =>
    choose(
      `Anatomy “${text.slice(place)}”`,
      `place ${at}`,
      [["", "Remove it"], ...categories()],
      `${place.parent}/${place.child}`,
    ),
  );
  const implied = finding.implied_anatomy && `${finding.implied_anatomy.parent}/${finding.implied_anatomy.child}`;
  const unnamed =
    !places.length && choose("Anatomy, where no words name it", "implied", [["", "none"], ...categories()], implied);
  const size =
    finding.size &&
    choose(
      `Size “${text.slice(finding.size)}”`,
      "size",
      [
        ["keep", "Keep it"],
        ["", "Remove it"],
      ],
      "keep",
    );
  const fields = [
    choose("Type", "type", Object.entries(TYPES), finding.type),
    assertionField(finding.assertion),
    sideAndTrend(finding),
    places,
    unnamed,
    size,
  ];
  const form = await ask(`Finding “${text.slice(finding.trigger)}”`, fields);
  if (!form) return null;
  return {
    ...asserted(finding, form.assertion),
    type: form.type,
    kind: form.type === finding.type ? finding.kind : null,
    side: form.side || null,
    trend: form.trend || null,
    implied_anatomy: form.implied ? placed({}, form.implied) : null,
    size: form.size ? finding.size : null,
    anatomy: finding.anatomy.flatMap((place, at) => (form[`place ${at}`] ? [placed(place, form[`place ${at}`])] : [])),
  };
}

export async function nodeForm(node, text) {
  const station = required("Station", "station", same(Object.keys(terms.stations).sort()), node.station);
  const form = await ask(`Lymph node “${text.slice(node)}”`, [
    station,
    assertionField(node.assertion),
    sideAndTrend(node),
  ]);
  return form && { ...node, ...form, side: form.side || null, trend: form.trend || null };
}

export async function anatomyForm(span) {
  const form = await ask(`Anatomy “${span.text}”`, required("Category", "category", categories()));
  return form && placed(span, form.category);
}

export async function wordsForm(last) {
  const input = h("input", {
    name: "letters",
    value: last,
    required: true,
    autocomplete: "off",
    spellcheck: "false",
    onfocus: () => input.select(),
  });
  return (await ask("Select words", field("Their first letters", input), "Select"))?.letters.trim();
}

export async function impressionForm(draft) {
  const area = h(
    "textarea",
    { name: "text", rows: 8, cols: 70, spellcheck: "false", translate: "no", required: true },
    draft,
  );
  const form = await ask("Impression", [area, h("p.dim", {}, "Ctrl+Enter saves.")]);
  return form && form.text.replaceAll("\r\n", "\n");
}
