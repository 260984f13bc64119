// One report: its text, its cards, and a cursor on one of their items. Editing is added by editor.js.
import { button, fill, h, notice } from "./dom.js";
import { itemsOf } from "./items.js";
import { ASSERTIONS, terms } from "./names.js";
import { disagreementCard, disagreementNote, metadataCard, taskCards } from "./panels.js";
import { go, remembered, toast } from "./shell.js";
import { ReportText } from "./text.js";
import { xrayCard } from "./xray.js";

const layers = remembered("layers", { cues: false, anatomy: false });

export class ReportView {
  /** `actions` go in the heading. `pictureOf` fetches the X-ray, if the page can. `hidden` tasks are left out. */
  constructor(view, actions, pictureOf, hidden = []) {
    this.hidden = Object.fromEntries(hidden.map((task) => [task, undefined]));
    this.view = view;
    const { record } = view;
    this.text = new ReportText(record.text);
    this.notices = h("div.notices");
    this.cards = h("div.cards");
    this.draft = h("div.below");
    this.footer = h("footer.commands");
    this.tools = () => null;
    this.onCursor = () => {};
    this.keys = [
      [["J", "ArrowDown"], "Next item", () => this.move(1)],
      [["K", "ArrowUp"], "Previous item", () => this.move(-1)],
      [["C"], "Show every cue", () => this.toggles.cues.click()],
      [["B"], "Show all anatomy and sizes", () => this.toggles.anatomy.click()],
    ];
    this.toggles = { cues: this.toggle("cues", "Cues"), anatomy: this.toggle("anatomy", "Anatomy") };
    const about = [record.patient_id && `Patient ${record.patient_id}`, record.date, record.modality].filter(Boolean);
    const title = h("div.title", { translate: "no" }, h("h1", {}, record.id), h("span.dim", {}, about.join(" · ")));
    const legend = ASSERTIONS.map((assertion) => h("span", { "data-assertion": assertion }, assertion));
    const body = record.text.trim() ? this.text.element : h("p.none", {}, "This record has no text.");
    const paper = h(
      "div.paper",
      {},
      h("div.legend", {}, h("span.marks", {}, legend), Object.values(this.toggles)),
      body,
    );
    const xray = ((record.image && pictureOf) || record.xray) && xrayCard(record, this.text, pictureOf);
    const press = (event, name) => xray.querySelector(`[data-key=${name}]:not([hidden])`)?.click();
    if (xray && pictureOf)
      this.keys.push([["X"], "Show the X-ray on the full screen", press], [["H"], "Show or hide the heat map", press]);
    const onscroll = (event) => this.noteSeen(event.target);
    this.sides = [
      h("div.reading", { tabindex: 0, onscroll }, (body === this.text.element || !xray) && paper, xray, this.draft),
      h("aside", { onscroll }, this.cards),
    ];
    this.seenTo = new Map();
    this.columns = h("div.columns", { onfocusin: (event) => this.onFocus(event) }, this.sides);
    this.element = h("div.report", {}, h("div.heading", {}, title, actions), this.notices, this.columns, this.footer);
  }

  get view() {
    return this.shownView;
  }

  set view(view) {
    this.shownView = { ...view, record: { ...view.record, ...this.hidden } };
  }

  shown() {
    this.draw(this.view);
  }

  toggle(layer, label) {
    const apply = () =>
      element.setAttribute("aria-pressed", this.text.element.classList.toggle(layer, layers.get()[layer]));
    const flip = () => {
      layers.set({ ...layers.get(), [layer]: !layers.get()[layer] });
      apply();
    };
    const element = button(label, flip, { kind: "toggle" });
    apply();
    return element;
  }

  draw(view) {
    this.view = view;
    const { record } = this.view;
    const items = itemsOf(record);
    this.items = new Map(items.map((item) => [item.id, item]));
    // A click on words that several items share goes through them in turn.
    this.text.draw(record.sections ?? [], items, (owners) =>
      this.focus(owners[(owners.indexOf(this.item) + 1) % owners.length].id),
    );
    const disputes = view.disagreements ?? [];
    const isAbout = (item, { task, start, end }) =>
      task === item.task && item.marks.some((span) => span.start < end && start < span.end);
    const row = (item, verdict, what, ...more) => {
      what.append(disagreementNote(disputes.filter((each) => isAbout(item, each))) || "");
      const hover = { onmouseenter: () => this.text.light(item), onmouseleave: () => this.text.light(this.item) };
      return h(
        "div.item",
        { tabindex: 0, translate: "no", "data-id": item.id, "data-stop": true, ...hover },
        verdict,
        what,
        more,
      );
    };
    const cards = taskCards(record, items, this.text, row, this.tools);
    fill(this.draft, record.impression && cards.pop());
    const others = disputes.filter((each) => !items.some((item) => isAbout(item, each)));
    fill(this.cards, disagreementCard(others, this.text), cards, metadataCard(record.metadata));
    const changed =
      view.changed &&
      notice(
        "warning",
        "An earlier text with this id was reviewed. That review is kept, but does not apply to this text.",
      );
    fill(
      this.notices,
      record.error && errorNotice(record),
      changed,
      (record.warnings ?? []).map((warning) => notice("warning", warning)),
    );
    this.setCursor(this.stop(this.cursor) ? this.cursor : undefined);
  }

  get item() {
    return this.items.get(this.cursor);
  }

  /** The task of the card that the cursor is in. */
  get task() {
    return this.cursor?.split(" ")[0];
  }

  stops() {
    return [this.cards, this.draft].flatMap((part) => [...part.querySelectorAll("[data-stop]")]);
  }

  stop(id) {
    return this.stops().find((stop) => stop.dataset.id === id);
  }

  /** The cursor rests on a card's heading only if the card has no items. */
  move(step) {
    const stops = this.stops();
    const at = stops.findIndex((stop) => stop.dataset.id === this.cursor);
    const ahead = step > 0 ? stops.slice(at + 1) : stops.slice(0, Math.max(at, 0)).reverse();
    const isRest = (stop) =>
      stop.matches(".item") || stop.dataset.id === "impression" || !stop.parentElement.querySelector(".item");
    ahead.find(isRest)?.focus();
  }

  focus(id) {
    this.stop(id)?.focus();
    this.setCursor(id);
  }

  /** Gives how far down a column has been in view, in pixels. */
  noteSeen(side) {
    this.seenTo.set(side, Math.max(this.seenTo.get(side) ?? 0, side.scrollTop + side.clientHeight));
    return this.seenTo.get(side);
  }

  /** Whether these tasks have items that were never in view. If so, the next screenful of them is brought in. */
  revealed(tasks) {
    return this.sides.some((side) => {
      const rows = tasks.flatMap((task) => [...side.querySelectorAll(`[data-task=${task}] :is(.item, .draft)`)]);
      const edge = side.getBoundingClientRect().top - side.scrollTop + this.noteSeen(side);
      const isUnseen = rows.some((row) => row.getBoundingClientRect().bottom - 6 > edge);
      if (isUnseen) side.scrollTop = this.seenTo.get(side) - 60;
      return isUnseen;
    });
  }

  onFocus(event) {
    const stop = event.target.closest("[data-stop]");
    if (stop) this.setCursor(stop.dataset.id);
  }

  setCursor(id) {
    this.cursor = id;
    for (const old of this.columns.querySelectorAll(".current")) old.classList.remove("current");
    this.stop(id)?.classList.add("current");
    this.stop(id)?.closest(".card").classList.add("current");
    this.text.paint(this.task === "impression" ? "" : (this.task ?? ""));
    this.text.light(this.item, true);
    this.onCursor();
  }
}

function errorNotice({ error: { code, message }, models }) {
  if (terms.set_aside.includes(code)) return notice("info", h("b", {}, "Set aside. "), message);
  const what = Object.keys(models ?? {}).length ? "Part of the analysis" : "Analysis";
  return notice("error", h("b", {}, `${what} failed. `), message, ` (${code})`);
}

/** The buttons and keys that lead through a cohort. `step(order)` gives the neighbour's key, or null. */
export function cohortSteps(step) {
  const to = async (order) => {
    const key = await step(order);
    if (key) go("report", key);
    else toast(`This is the ${order === "next" ? "last" : "first"} report of the cohort.`);
  };
  const [previous, next] = [() => to("previous"), () => to("next")];
  return {
    next,
    actions: [button("Previous", previous, { key: "P" }), button("Next", next, { key: "N" })],
    keys: [
      [["N"], "Next report", next],
      [["P"], "Previous report", previous],
    ],
  };
}
