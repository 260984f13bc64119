// Reviewing one report. Every change is saved before it is shown, so the page never shows what the database lacks.
import { ask, button, fill, h, notice } from "./dom.js";
import { anatomyForm, asserted, findingForm, impressionForm, labelForm, nodeForm, wordsForm } from "./forms.js";
import { ASSERTIONS, TASKS, listed } from "./names.js";
import { saveReview, undoReview } from "./saving.js";
import { go, toast } from "./shell.js";

export class Editor {
  /** `tasks` are those that "accept and next" accepts, and `next` opens the next report. */
  constructor(page, tasks, next) {
    Object.assign(this, { page, next, pending: Promise.resolve(), epoch: 0 });
    this.tasks = tasks.filter((task) => page.view.record[task]);
    page.tools = (task) => this.acceptButton(task);
    page.onCursor = () => this.drawCommands();
    page.columns.addEventListener(
      "dblclick",
      (event) => event.target.closest(".item, .draft") && this.run(() => this.change()),
    );
    page.columns.addEventListener("click", (event) => event.target.matches(".draft") && page.focus("impression"));
    // A click on a command must not take the selection or the focus that the command is about.
    page.footer.addEventListener("mousedown", (event) => event.preventDefault());
    document.addEventListener("selectionchange", (this.onSelection = () => this.drawCommands()));
    const word = (event, name) =>
      page.text.selectWord(name.endsWith("Right") ? 1 : -1, event.shiftKey, page.item?.marks[0]?.start ?? 0);
    const keys = [
      ...page.keys,
      [["1", "2", "3"], "Make it present, possible or absent", (event, name) => this.assert(ASSERTIONS[name - 1])],
      [["E", "Enter"], "Change it", () => this.change()],
      [["D", "Delete"], "Delete it", (event) => event.repeat || this.remove()],
      [["ArrowLeft", "ArrowRight"], "Select a word", word],
      [["Shift+ArrowLeft", "Shift+ArrowRight"], "Select fewer or more words", word],
      [["/"], "Select words by typing their start", () => this.findWords()],
      [["Escape"], "Select nothing", () => getSelection().removeAllRanges()],
      [["F"], "Add the selection as a finding", () => this.addFinding()],
      [["O"], "Add the selection as a lymph node", () => this.addNode()],
      [["T"], "Make the selection the finding's anatomy", () => this.addAnatomy()],
      [["M"], "Make the selection the finding's size", () => this.addSize()],
      [["L"], "Add a label", () => this.addLabel()],
      [["A"], "Accept this card as right and whole", (event) => event.repeat || this.acceptCard()],
      [["Shift+A"], "Accept the tasks under review, and go on", (event) => event.repeat || this.acceptAll()],
      [["U", "Ctrl+Z"], "Undo", () => this.undo()],
    ];
    this.keys = keys.map(([names, help, action]) => [names, help, (...given) => this.run(() => action(...given))]);
  }

  close() {
    this.epoch += 1;
    document.removeEventListener("selectionchange", this.onSelection);
  }

  /** Commands run in turn. Those that wait behind a failure, or for a report that has gone, are dropped. */
  run(command) {
    const { epoch } = this;
    this.pending = this.pending.then(() => epoch === this.epoch && command()).catch((error) => this.fail(error));
  }

  /** A dialog, because a quick typist's next keys would pass over a notice, and land on another's version. */
  fail({ current, message }) {
    this.epoch += 1;
    const who = current?.review.reviewer || "Someone else";
    const cause = current
      ? `${who} changed the report first. Look at their version, and make your change again if it is still needed.`
      : message;
    if (current?.key === this.page.view.key) {
      this.page.cursor = undefined;
      this.page.draw(current);
    }
    ask(current ? "Not saved" : "Not done", notice("error", cause), null);
  }

  answer(task) {
    const { record } = this.page.view;
    return task === "impression" ? record.impression.text : record[task];
  }

  async save(answers, accepted = this.page.view.review.accepted) {
    const { view } = this.page;
    this.page.draw(await saveReview(view, { answers: { ...view.review.answers, ...answers }, accepted }));
  }

  async add(task, value) {
    if (!value) return;
    await this.save({ [task]: [...this.answer(task), value] });
    const start = (each) => (each.trigger ?? each).start;
    this.page.focus(`${task} ${this.answer(task).findLastIndex((each) => start(each) === start(value))}`);
  }

  async put({ task, at }, value) {
    if (value) await this.save({ [task]: this.answer(task).with(at, value) });
  }

  async setLabel(old, label) {
    if (!label) return;
    const { [old]: dropped, ...others } = this.answer("labels");
    await this.save({ labels: { ...others, [label.name]: label.assertion } });
    this.page.focus(`labels ${label.name}`);
  }

  /** The item at the cursor, if it is one that can be edited. */
  get item() {
    return this.page.item?.assertion ? this.page.item : null;
  }

  assert(assertion) {
    const { item } = this;
    if (!item || item.assertion === assertion) return;
    return item.task === "labels"
      ? this.setLabel(item.at, { name: item.at, assertion })
      : this.put(item, asserted(item.value, assertion));
  }

  async change() {
    const { item, page } = this;
    if (page.task === "impression") {
      const impression = await impressionForm(this.answer("impression"));
      if (impression) await this.save({ impression });
    } else if (item?.task === "labels") await this.setLabel(item.at, await labelForm(item.at, item.assertion));
    else if (item) await this.put(item, await (item.task === "nodes" ? nodeForm : findingForm)(item.value, page.text));
  }

  async remove() {
    const { item, page } = this;
    if (!item) return;
    const own = () => page.stops().filter((stop) => stop.dataset.id.split(" ")[0] === item.task);
    const place = own().indexOf(page.stop(item.id));
    const others = Object.entries(this.answer(item.task)).filter(([at]) => at !== `${item.at}`);
    await this.save({
      [item.task]: item.task === "labels" ? Object.fromEntries(others) : others.map(([, value]) => value),
    });
    page.focus((own()[place] ?? own().at(-1)).dataset.id);
  }

  /** Selects the match that is nearest to the cursor. The same letters again go on to the next match. */
  async findWords() {
    const { text, item } = this.page;
    const selected = text.selection();
    const letters = await wordsForm(this.letters);
    if (!letters) return;
    const found = text.find(letters);
    const distance = ({ start }) => Math.abs(start - (item?.marks[0]?.start ?? 0));
    const span =
      selected && letters === this.letters
        ? (found.find(({ start }) => start > selected.start) ?? found[0])
        : found.toSorted((one, other) => distance(one) - distance(other))[0];
    this.letters = letters;
    if (span) text.select(span);
    else toast("No word of the report begins so.");
  }

  /** The selected words, if the report has that task. Otherwise this says what is missing. */
  selected(task) {
    const span = this.page.text.selection();
    if (!this.page.view.record[task]) return toast(`This view has no ${task} to add to.`);
    return span ?? toast("First select words of the report, with the mouse or the arrow keys.");
  }

  async addFinding() {
    const trigger = this.selected("findings");
    if (!trigger) return;
    const section = this.page.view.record.sections.findLast((each) => each.start <= trigger.start)?.name;
    const blank = {
      type: section === "indication" ? "Indication" : "Lesion",
      assertion: "present",
      trigger,
      anatomy: [],
      section,
    };
    await this.add("findings", await findingForm(blank, this.page.text));
  }

  async addNode() {
    const span = this.selected("nodes");
    if (span) await this.add("nodes", await nodeForm({ ...span, assertion: "present" }, this.page.text));
  }

  async addLabel() {
    if (this.page.view.record.labels) await this.setLabel(null, await labelForm());
  }

  async addDetail(changes) {
    const span = this.selected("findings");
    const { item } = this;
    if (span && item?.task !== "findings") toast("First put the cursor on the finding that these words belong to.");
    else if (span) await this.put(item, await changes(item.value, span));
  }

  addAnatomy() {
    return this.addDetail(async (finding, span) => {
      const place = await anatomyForm(span);
      const apart = finding.anatomy.filter((other) => other.end <= span.start || span.end <= other.start);
      return place && { ...finding, anatomy: [...apart, place], implied_anatomy: null };
    });
  }

  addSize() {
    return this.addDetail((finding, size) => ({ ...finding, size }));
  }

  /** Gives whether it did. What has not been on the screen has not been judged. */
  async accept(tasks) {
    if (this.page.revealed(tasks)) return toast("These had not been in view. Accept again when you have read them.");
    const answers = Object.fromEntries(tasks.map((task) => [task, this.answer(task)]));
    await this.save(answers, [...new Set([...this.page.view.review.accepted, ...tasks])]);
    return true;
  }

  /** With no cursor, the first press only shows which card the next one would accept. */
  async acceptCard() {
    const { page } = this;
    const cards = Object.keys(TASKS);
    const following = this.tasks.find((task) => cards.indexOf(task) > cards.indexOf(page.task));
    if (page.task && !(await this.accept([page.task]))) return;
    if (following) page.focus(following);
    page.stop(following)?.parentElement.scrollIntoView({ block: "nearest" });
  }

  async acceptAll() {
    if (this.tasks.length && !(await this.accept(this.tasks))) return;
    this.epoch += 1;
    await this.next();
    this.epoch += 1;
  }

  async undo() {
    const view = await undoReview();
    if (!view) return toast("There is nothing to undo.");
    if (view.key === this.page.view.key) return this.page.draw(view);
    this.epoch += 1;
    toast("Your last change, to this report, is undone.");
    go("report", view.key, location.hash.split("/")[3]);
  }

  acceptButton(task) {
    const { answers, accepted, reviewer } = this.page.view.review;
    const properties = {
      "data-id": `accept ${task}`,
      "aria-label": `Accept ${TASKS[task].toLowerCase()}`,
      "aria-pressed": accepted.includes(task),
    };
    if (!accepted.includes(task)) {
      const revert = button("Revert", () => this.run(() => this.save({ [task]: null })), {
        kind: "accept.quiet",
        title: "Go back to the analysis",
      });
      const flag = task in answers && [h("span.flag", {}, "Not gold until accepted"), revert];
      return [flag, button("Accept", () => this.run(() => this.accept([task])), { kind: "accept", ...properties })];
    }
    const withdraw = () =>
      this.save(
        {},
        accepted.filter((other) => other !== task),
      );
    const title = `${reviewer ? `Last saved by ${reviewer}. ` : ""}Click to withdraw.`;
    return button("Accepted", () => this.run(withdraw), { kind: "accept", title, ...properties });
  }

  drawCommands() {
    const { page, item } = this;
    const command = (label, key, action, kind = "quiet") =>
      button(label, () => this.run(action), { kind, key, "data-id": key });
    const { record } = page.view;
    const hint = [
      h("kbd", {}, "J"),
      h("kbd", {}, "K"),
      " go through the items. To add one, select its words or press ",
      h("kbd", {}, "/"),
    ];
    let commands = page.stops().length > 0 && h("span.dim", {}, hint);
    if ((record.findings || record.nodes) && page.text.selection()) {
      commands = [
        h("span.dim", {}, "Add the selection as"),
        record.findings && command("Finding", "F", () => this.addFinding()),
        record.nodes && command("Lymph node", "O", () => this.addNode()),
        item?.task === "findings" && [
          command("Its anatomy", "T", () => this.addAnatomy()),
          command("Its size", "M", () => this.addSize()),
        ],
      ];
    } else if (item) {
      const verdicts = ASSERTIONS.map((name, at) =>
        command(name[0].toUpperCase() + name.slice(1), `${at + 1}`, () => this.assert(name)),
      );
      commands = [verdicts, command("Change", "E", () => this.change()), command("Delete", "D", () => this.remove())];
    } else if (page.task === "impression") commands = [command("Change the draft", "E", () => this.change())];
    const label = record.labels && command("Add label", "L", () => this.addLabel());
    const finish =
      this.tasks.length > 0 && command(`Accept ${listed(this.tasks)}`, "⇧A", () => this.acceptAll(), "primary");
    fill(
      page.footer,
      commands,
      h("span.gap"),
      label,
      command("Undo", "U", () => this.undo()),
      finish,
    );
  }
}
