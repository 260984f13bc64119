// A record's labels, findings and nodes in one form: each with the spans that mark it, its cues and its details.
import { terms } from "./names.js";

/** `at` is the item's key or index in its task's answer, and `id` names it on the page. */
function item(task, at, value, assertion, marks, cues, details = []) {
  return {
    id: `${task} ${at}`,
    task,
    at,
    value,
    assertion,
    marks,
    cues: cues.filter(Boolean),
    details: details.filter(Boolean),
  };
}

export function itemsOf(record) {
  const labels = Object.entries(record.labels ?? {})
    .sort((one, other) => terms.classes.indexOf(one[0]) - terms.classes.indexOf(other[0]))
    .map(([name, assertion]) => {
      const evidence = (record.evidence ?? []).filter((each) => each.label === name);
      const marks = evidence.map((each) => ({ ...each.mention, assertion: each.assertion }));
      return item(
        "labels",
        name,
        name,
        assertion,
        marks,
        evidence.map((each) => each.cue),
      );
    });
  const findings = (record.findings ?? []).map((finding, at) => {
    const details = [...finding.anatomy, finding.size];
    return item("findings", at, finding, finding.assertion, [finding.trigger], [finding.cue], details);
  });
  const nodes = (record.nodes ?? []).map((node, at) => item("nodes", at, node, node.assertion, [node], []));
  const alarms = ["problems", "report_problems"].flatMap((where) =>
    (record.impression?.[where] ?? []).map((problem, at) => {
      const own = where === "report_problems" && problem.in_impression;
      const alarm = item("impression", `${where} ${at}`, problem, null, [], [], []);
      return { ...alarm, where, pointed: [problem.in_findings, own].filter(Boolean) };
    }),
  );
  return [...labels, ...findings, ...nodes, ...alarms];
}
