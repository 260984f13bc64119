// The X-ray, with its heat map and each class's probability.
import { button, fill, h, notice, percent } from "./dom.js";

const WORDS_SHOWN = 6;
const LEAST_WEIGHT = 0.002;
const LEAST_HEAT = 0.25;

/** `pictureOf(label)` gives `{url, explanation, error}`. A saved page has none, and shows the probabilities alone. */
export function xrayCard(record, text, pictureOf) {
  const [film, caption, classes] = [h("div.film"), h("div.caption"), h("div.classes")];
  const scores = Object.entries(record.xray ?? {}).sort((one, other) => other[1] - one[1]);
  const explainable = record.image && pictureOf;
  const enlarge = () => (document.fullscreenElement ? document.exitFullscreen() : card.requestFullscreen());
  const larger = button("Full screen", enlarge, { kind: "toggle", key: "X", "data-key": "X", hidden: true });
  let latest;

  function drawClasses(chosen) {
    const rows = scores.map(([name, probability]) => {
      const choice = { type: "button", "data-id": name, "aria-pressed": name === chosen, onclick: () => show(name) };
      const bar = h("span.track", {}, h("span.level", { style: { width: `${probability * 100}%` } }));
      const tag = `${explainable ? "button" : "div"}.bar-row${record.xray_calls?.includes(name) ? ".called" : ""}`;
      return h(
        tag,
        explainable ? choice : {},
        h("span.name", {}, name),
        bar,
        h("span.count", {}, percent(probability)),
      );
    });
    fill(
      classes,
      rows,
      record.xray_calls?.length > 0 && h("p.none", {}, "A class in bold is flagged: it reaches its own threshold."),
    );
  }

  async function show(label) {
    const asked = (latest = pictureOf(label));
    const { url, explanation, error } = await asked.catch((failure) => ({ error: failure.message }));
    if (asked !== latest) return;
    const isWarm = explanation?.heat.flat().some((heat) => heat > LEAST_HEAT);
    fill(film, url && h("img", { src: url, alt: "The X-ray", onclick: enlarge }), isWarm && heatMap(explanation.heat));
    larger.hidden = !url;
    const flip = (event) => event.currentTarget.setAttribute("aria-pressed", !film.classList.toggle("plain"));
    const toggle = { kind: "toggle", key: "H", "data-key": "H", "aria-pressed": !film.classList.contains("plain") };
    fill(
      caption,
      error && error !== record.error?.message && notice("error", error),
      isWarm && button(`Heat map of ${explanation.label}`, flip, toggle),
      !isWarm &&
        explanation?.heat.length > 0 &&
        h("span.dim", {}, `No region of the image raises ${explanation.label}.`),
      influences(explanation?.words ?? [], text),
    );
    drawClasses(explanation?.label);
  }

  drawClasses();
  if (explainable) show(scores.find(([name]) => name !== "No Finding")?.[0]);
  const source = scores.length ? `by ${record.models?.xray ?? "a model"}, not for diagnosis` : "not analysed";
  const head = h("header", {}, h("h2", {}, "X-ray"), h("span.source", {}, source), larger);
  const card = h("section.card.xray", { "aria-label": "X-ray" }, head, h("div.viewer", {}, film, classes), caption);
  return card;
}

function influences(words, text) {
  const strongest = words
    .filter((word) => Math.abs(word.weight) >= LEAST_WEIGHT)
    .sort((one, other) => Math.abs(other.weight) - Math.abs(one.weight));
  const tags = strongest.slice(0, WORDS_SHOWN).map((word) => {
    const [kind, arrow] = word.weight > 0 ? ["present", " ↑"] : ["absent", " ↓"];
    return h(`span.tag.${kind}`, { translate: "no" }, text.slice(word), arrow);
  });
  return tags.length > 0 && [h("span.dim", {}, "From the indication:"), tags];
}

/** One pixel a cell, from clear through amber to red. The browser stretches it smoothly over the image. */
function heatMap(rows) {
  const canvas = h("canvas.heat", { width: rows[0].length, height: rows.length, "aria-hidden": true });
  const pixels = rows.flat().flatMap((heat) => [255, 230 - 190 * heat, 0, 150 * (heat - LEAST_HEAT)]);
  canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), canvas.width), 0, 0);
  return canvas;
}
