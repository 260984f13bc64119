// The page as `hilum analyze -o report.html` saves it: read-only, with its records inside it.
import { corpusView, currentFilter } from "./corpus.js";
import { terms } from "./names.js";
import { ReportView, cohortSteps } from "./report.js";
import { startShell, statusLine } from "./shell.js";

const embedded = (selector) =>
  Array.from(document.querySelectorAll(selector), (script) => JSON.parse(script.textContent));
const entries = embedded("script.reports")
  .flat()
  .map((entry, at) => ({ ...entry, key: `${at + 1}` }));

/** The same test as the service's index makes. */
function hasFact({ facts }, asked) {
  return facts.some(
    ([group, names, assertion, type, side, trend, mm]) =>
      group === asked.group &&
      names.includes(asked.name) &&
      (group === "status" || asked.assertions.includes(assertion)) &&
      (!asked.type || type === asked.type) &&
      (!asked.side || side === asked.side || side === "bilateral") &&
      (!asked.trend || trend === asked.trend) &&
      mm > (asked.larger_than ?? -1),
  );
}

function folded(text) {
  return ` ${text
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()}`;
}

function cohort({ criteria, words }) {
  const [id, phrase] = [words.trim(), folded(words)];
  const hasWords = (entry) =>
    entry.record.id === id || (phrase.trim() && (entry.words ??= folded(entry.record.text)).includes(phrase));
  return entries.filter((entry) => criteria.every((asked) => hasFact(entry, asked)) && (!id || hasWords(entry)));
}

async function searchSaved({ filter, assertions, offset, limit }) {
  const passed = cohort(filter);
  const counts = { label: {}, anatomy: {}, station: {}, xray: {}, status: {} };
  for (const { facts } of passed) {
    for (const [kind, tally] of Object.entries(counts)) {
      const kept = facts.filter(
        ([group, , assertion]) => group === kind && (group === "status" || assertions.includes(assertion)),
      );
      for (const name of new Set(kept.flatMap(([, names]) => names))) tally[name] = (tally[name] ?? 0) + 1;
    }
  }
  return {
    total: passed.length,
    of: entries.length,
    counts,
    reports: passed.slice(offset, offset + limit).map(({ key, summary }) => ({ key, ...summary })),
  };
}

async function savedReport(key = "1") {
  const entry = entries[key - 1];
  if (!entry) throw new Error("This file has no such report.");
  const steps = cohortSteps((order) => {
    const keys = cohort(currentFilter()).map((each) => each.key);
    return order === "next" ? keys.find((other) => +other > key) : keys.findLast((other) => +other < key);
  });
  const view = new ReportView(entry, entries.length > 1 && steps.actions);
  return { element: view.element, keys: [...view.keys, ...steps.keys], shown: () => view.shown(), tab: "corpus" };
}

Object.assign(terms, ...embedded("script.terms"));
statusLine.textContent = "Saved results, read-only";
startShell(
  { corpus: () => corpusView(searchSaved), report: savedReport },
  [["corpus", "Corpus"]],
  entries.length === 1 ? "report" : "corpus",
);
