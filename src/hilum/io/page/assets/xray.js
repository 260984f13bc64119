// The X-ray, with its heat map and each class's probability.
import { button, fill, h, notice, percent } from "./dom.js";

/** `pictureOf(label)` gives `{url, explanation, error}`. A saved page has none, and shows the probabilities alone. */
export function xrayCard(record, text, pictureOf) {
  const explainable = record.image && pictureOf;
  const film = h("div.film");
  const caption = h("div.caption");
  const classes = h("div.classes");
  const scores = Object.entries(record.xray ?? {}).sort((one, other) => other[1] - one[1]);
  let latest;

  function drawClasses(chosen) {
    const rows = scores.map(([name, probability]) => {
      const isCalled = record.xray_calls?.includes(name);
      const properties = { "data-id": `xray ${name}`, title: isCalled ? "At or over the model's threshold" : null };
      if (explainable)
        Object.assign(properties, { type: "button", "aria-pressed": name === chosen, onclick: () => show(name) });
      const bar = h("span.track", {}, h("span.level", { style: { width: `${probability * 100}%` } }));
      const tag = `${explainable ? "button" : "div"}.bar-row${isCalled ? ".called" : ""}`;
      return h(tag, properties, h("span.name", {}, name), bar, h("span.count", {}, percent(probability)));
    });
    fill(classes, rows);
  }

  async function show(label) {
    const asked = (latest = pictureOf(label));
    const { url, explanation, error } = await asked.catch((failure) => ({ error: failure.message }));
    if (asked !== latest) return;
    const heat = explanation?.heat.length > 0 && heatMap(explanation.heat);
    fill(film, url && h("img", { src: url, alt: "The X-ray" }), heat);
    const flip = (event) => event.currentTarget.setAttribute("aria-pressed", !film.classList.toggle("plain"));
    const pressed = !film.classList.contains("plain");
    const words = (explanation?.words ?? []).map((word) =>
      h(
        `span.tag.${word.weight > 0 ? "present" : "absent"}`,
        { translate: "no" },
        text.slice(word),
        word.weight > 0 ? " ↑" : " ↓",
      ),
    );
    const toggle =
      heat && button(`Heat map of ${explanation.label}`, flip, { kind: "toggle", "aria-pressed": pressed });
    fill(
      caption,
      error && notice("error", error),
      toggle,
      words.length > 0 && [h("span.dim", {}, "Indication:"), words],
    );
    drawClasses(explanation?.label);
  }

  drawClasses();
  if (explainable) show();
  const source = scores.length ? `${record.models?.xray ?? ""} · not for diagnosis` : "not analysed";
  const head = h("header", {}, h("h2", {}, "X-ray"), h("span.source", {}, source));
  return h("section.card.xray", { "aria-label": "X-ray" }, head, h("div.viewer", {}, film, classes), caption);
}

/** One pixel a cell, from clear through red to yellow. The browser stretches it smoothly over the image. */
function heatMap(rows) {
  const canvas = h("canvas.heat", { width: rows[0].length, height: rows.length, "aria-hidden": true });
  const pixels = rows.flat().flatMap((heat) => [255, 40 + 190 * heat ** 2, 20, 140 * heat ** 1.5]);
  canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), canvas.width), 0, 0);
  return canvas;
}
