// Saving reviews, and the history that undoes them. The history spans reports, so that a hasty "accept and next" can be undone.
import { call } from "./api.js";
import { remembered } from "./shell.js";

export const reviewer = remembered("reviewer", "", "localStorage");

let past = [];
const ownVersions = new Map();

async function put(key, version, { answers, accepted }) {
  const view = await call("PUT", `reports/${key}/review`, { version, answers, accepted, reviewer: reviewer.get() });
  ownVersions.set(key, view.review.version);
  return view;
}

/** Gives the report as it is once the change is on the disk. Steps from before another's change can no longer be undone. */
export async function saveReview({ key, review }, changed) {
  if (ownVersions.get(key) !== review.version) past = past.filter((step) => step.key !== key);
  const view = await put(key, review.version, changed);
  past.push({ key, review });
  return view;
}

/** Gives the report whose last change was taken back, or null if there is none. */
export async function undoReview() {
  const step = past.at(-1);
  if (!step) return null;
  try {
    const view = await put(step.key, ownVersions.get(step.key), step.review);
    past.pop();
    return view;
  } catch (error) {
    if (error.current) past = past.filter((other) => other.key !== step.key);
    throw error;
  }
}
