// The report's text, highlighted. A record counts code points, and the browser counts UTF-16 units.
import { fill, h } from "./dom.js";

const WORD = /[\p{L}\p{N}\p{M}]+(?:[.,]\p{N}+)*/gu;

export class ReportText {
  constructor(text) {
    this.text = text;
    this.characters = Array.from(text);
    this.element = h("div.text", { translate: "no", role: "article", "aria-label": "Report text" });
    this.lit = [];
  }

  slice({ start, end }) {
    return this.characters.slice(start, end).join("");
  }

  /** Cut the text wherever a span starts or ends. */
  draw(sections, items, onPick) {
    const spans = items.flatMap((item) => [...item.marks, ...item.cues, ...item.details, ...(item.pointed ?? [])]);
    const ends = [...sections, ...spans].flatMap((span) => [span.start, span.end]);
    this.cuts = [...new Set([0, this.characters.length, ...ends])].sort((one, other) => one - other);
    this.places = new Map(this.cuts.map((cut, at) => [cut, at]));
    this.pieces = this.cuts
      .slice(1)
      .map((end, at) => h("span.header", {}, visible(this.slice({ start: this.cuts[at], end }))));
    const owners = new Map();
    for (const piece of sections.length ? this.within(sections) : this.pieces) piece.classList.remove("header");
    for (const piece of this.within(sections.filter((section) => section.name === "exam"))) piece.classList.add("exam");
    for (const piece of this.within(items.flatMap((item) => item.cues))) piece.classList.add("cue");
    for (const piece of this.within(items.flatMap((item) => item.details))) piece.classList.add("detail");
    this.marks = items
      .flatMap((item) => item.marks.map((span) => ({ item, span, length: span.end - span.start })))
      .sort((one, other) => other.length - one.length);
    for (const { item, span } of this.marks) {
      for (const piece of this.within([span])) {
        piece.classList.add("marked");
        owners.set(piece, [item, ...(owners.get(piece) ?? [])]);
      }
    }
    this.element.onclick = (event) =>
      getSelection().isCollapsed && owners.has(event.target) && onPick(owners.get(event.target));
    this.painted = null;
    fill(this.element, this.pieces);
  }

  /** Colour one task's marks, so that another's cannot hide what it lacks, or else all. The shortest mark wins. */
  paint(task) {
    if (task === this.painted) return;
    this.painted = task;
    for (const piece of this.pieces) delete piece.dataset.assertion;
    for (const { item, span } of this.marks.filter(({ item }) => !task || item.task === task)) {
      for (const piece of this.within([span])) {
        piece.dataset.assertion = span.assertion ?? item.assertion;
        piece.classList.toggle("asked", item.value.type === "Indication");
      }
    }
  }

  within(spans) {
    return spans.flatMap((span) => this.pieces.slice(this.places.get(span.start), this.places.get(span.end)));
  }

  /** Single out one item's words, with its cue and its anatomy. */
  light(item, scroll) {
    for (const piece of this.lit) piece.classList.remove("lit", "shown", "first", "last");
    const main = item ? [...item.marks, ...(item.pointed ?? [])] : [];
    const rest = item ? this.within([...item.cues, ...item.details]) : [];
    for (const pieces of main.map((span) => this.within([span]))) {
      pieces.forEach((piece) => piece.classList.add("lit"));
      pieces[0]?.classList.add("first");
      pieces.at(-1)?.classList.add("last");
    }
    rest.forEach((piece) => piece.classList.add("shown"));
    this.lit = [...this.within(main), ...rest];
    if (scroll) this.lit[0]?.scrollIntoView({ block: "nearest" });
  }

  /** The selected words as a span, without the space around them, or null. */
  selection() {
    const selection = getSelection();
    if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(this.element)) return null;
    const range = selection.getRangeAt(0);
    const [from, to] = [
      [range.startContainer, range.startOffset],
      [range.endContainer, range.endOffset],
    ].map((point) => {
      const before = new Range();
      before.selectNodeContents(this.element);
      const side = before.comparePoint(...point);
      if (side === 0) before.setEnd(...point);
      return side < 0 ? 0 : Array.from(before.toString()).length;
    });
    const raw = this.slice({ start: from, end: to });
    const start = from + raw.length - raw.trimStart().length;
    return raw.trim() ? { start, end: start + Array.from(raw.trim()).length, text: raw.trim() } : null;
  }

  /** Move the selection by one word from `from`, or with `extend` move only its end. */
  selectWord(direction, extend, from) {
    const words = (this.words ??= this.findWords());
    const now = this.selection();
    let span = words.find((word) => word.end > from) ?? words.at(-1);
    if (now && extend) {
      const last =
        direction > 0 ? words.find((word) => word.end > now.end) : words.findLast((word) => word.end < now.end);
      span = last?.end > now.start ? { start: now.start, end: last.end } : now;
    } else if (now) {
      span =
        (direction > 0
          ? words.find((word) => word.start >= now.end)
          : words.findLast((word) => word.end <= now.start)) ?? now;
    }
    if (span) this.select(span);
  }

  /** The places where words begin with `letters`, each up to the end of its last word. */
  find(letters) {
    const words = (this.words ??= this.findWords());
    const wanted = letters.trim().toLowerCase();
    const length = Array.from(wanted).length;
    const begins = ({ start }) =>
      this.slice({ start, end: start + length })
        .toLowerCase()
        .replace(/\s/g, " ") === wanted;
    return words.filter(begins).map(({ start }) => ({
      start,
      end: Math.max(start + length, words.findLast((word) => word.start < start + length).end),
    }));
  }

  select(span) {
    const [start, end] = [this.point(span.start), this.point(span.end)];
    getSelection().setBaseAndExtent(...start, ...end);
    end[0].parentElement.scrollIntoView({ block: "nearest" });
  }

  findWords() {
    let [unit, position] = [0, 0];
    const advance = (to) => {
      position += Array.from(this.text.slice(unit, to)).length;
      unit = to;
      return position;
    };
    return Array.from(this.text.matchAll(WORD), (word) => ({
      start: advance(word.index),
      end: advance(word.index + word[0].length),
    }));
  }

  point(offset) {
    const at = Math.min(
      this.cuts.findLastIndex((cut) => cut <= offset),
      this.pieces.length - 1,
    );
    return [this.pieces[at].firstChild, this.slice({ start: this.cuts[at], end: offset }).length];
  }
}

/** One character for each, so that offsets hold: a lone CR breaks the line, and nothing can reverse the text. */
function visible(text) {
  return text.replace(/\r(?!\n)|[\v\f\x85\u2028\u2029]/g, "\n").replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");
}
