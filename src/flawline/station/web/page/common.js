// Text reaches the page only through append and textContent, so no name can become markup.
export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function shape(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const badge = (verdict, text = verdict) => make("span", { className: `badge ${verdict}` }, text);
export const when = (at) => at.slice(0, 19).replace("T", " ");
export const filled = (form) => Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));

export function tell(text) {
  byId("message").textContent = text;
  byId("message").hidden = !text;
}

export async function api(path, options = {}) {
  const response = await fetch(`api/${path}`, options);
  if (response.status === 401) byId((await api("sign-in")).has_users ? "sign-in" : "login").hidden = false;
  const answer = await response.json();
  if (response.ok) return answer;
  const { detail } = answer;
  const message = Array.isArray(detail) ? detail.map((each) => `${each.loc.at(-1)}: ${each.msg}.`).join(" ") : detail;
  throw Object.assign(new Error(message), { status: response.status });
}

export const post = (path, value) =>
  api(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(value) });

// A handler whose failure shows as a message.
export const telling = (handler) => async (event) => {
  event?.preventDefault();
  tell("");
  try {
    await handler(event);
  } catch (error) {
    tell(error.message);
  }
};
