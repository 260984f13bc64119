// The service, as the page calls it.
import { ask, field, h } from "./dom.js";
import { remembered, toast } from "./shell.js";

const token = remembered("token", "");
let asking;

/** The response, or an error with the service's own message. A token is asked for when it is needed. */
async function send(method, path, body) {
  const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
  const isJson = body && !(body instanceof FormData);
  if (isJson) headers["Content-Type"] = "application/json";
  const response = await fetch(path, { method, headers, body: isJson ? JSON.stringify(body) : body }).catch(() => {
    throw new Error("Hilum does not answer. Is it still running?");
  });
  if (response.status === 401 && (await (asking ??= askForToken().finally(() => (asking = null)))))
    return send(method, path, body);
  if (response.ok) return response;
  const answer = await response
    .json()
    .catch(() => ({ detail: `The service answered with status ${response.status}.` }));
  throw Object.assign(new Error(answer.detail[0]?.msg ?? answer.detail), { current: answer.current });
}

async function askForToken() {
  const input = h("input", {
    name: "token",
    type: "password",
    autocomplete: "current-password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
  });
  const title = token.get() ? "That token is not right" : "This service needs its token";
  const answer = await ask(title, field("Token", input), "Go on");
  if (answer) token.set(answer.token.trim());
  return answer;
}

export async function call(method, path, body) {
  return (await send(method, `v1/${path}`, body)).json();
}

export async function download(method, path, body) {
  const response = await send(method, `v1/${path}`, body);
  const name = response.headers.get("Content-Disposition").match(/"(.*)"/)[1];
  const file = await response.blob();
  if (!file.size) return toast("That export has no reports, so no file was saved.");
  const url = URL.createObjectURL(file);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60000);
  toast(`Saved as ${name}.`);
}
