// The OpenAPI document as a page, with nothing loaded from elsewhere.
import { fill, h } from "./dom.js";

const api = await (await fetch("openapi.json")).json();

/** Text in which `backticks` mark code. */
const prose = (text) =>
  text &&
  h(
    "p",
    {},
    text.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part)),
  );

function typeOf(schema) {
  const name = schema.$ref?.split("/").at(-1);
  if (name) return h("a", { href: `#${name}` }, name);
  if (schema.anyOf) return schema.anyOf.map((each, at) => [at > 0 && " or ", typeOf(each)]);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" or ");
  if (schema.items) return ["list of ", typeOf(schema.items)];
  return schema.contentMediaType ? "file" : (schema.type ?? "anything");
}

const row = (name, ...cells) => h("tr", {}, h("th", {}, name), h("td", {}, cells));
const contentOf = (holder) =>
  Object.entries(holder.content ?? {}).map(([media, { schema }]) => [typeOf(schema), ` as ${media}`]);
const card = (id, title, description, rows) =>
  h(
    "section.card",
    { id },
    h("header", {}, h("h2", {}, title)),
    h("div.body", {}, prose(description), h("table", {}, rows)),
  );

const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, route]) =>
    card(route.operationId, `${method.toUpperCase()} ${path}`, route.description, [
      (route.parameters ?? []).map((parameter) =>
        row(parameter.name, typeOf(parameter.schema), ` in the ${parameter.in}`),
      ),
      route.requestBody && row("body", contentOf(route.requestBody)),
      Object.entries(route.responses).map(([status, answer]) =>
        row(status, status === "200" ? contentOf(answer) : answer.description),
      ),
    ]),
  ),
);
const types = Object.entries(api.components.schemas).map(([name, schema]) => {
  const fields = Object.entries(schema.properties ?? {});
  return card(
    name,
    name,
    schema.description,
    fields.map(([key, value]) => row(key, typeOf(value), schema.required?.includes(key) && ", required")),
  );
});
const source = h(
  "p",
  {},
  api.info.description,
  " For other tools, this is ",
  h("a", { href: "openapi.json" }, "openapi.json"),
  ".",
);
fill(
  document.querySelector(".page"),
  h("h1", {}, `Hilum ${api.info.version} API`),
  source,
  routes,
  h("h1", {}, "Types"),
  types,
);
