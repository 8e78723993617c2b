// What every tab is made of. Preact sets text as text, so no name can become markup.
import { askAgainWhereFailed } from "./api.js";
import htm from "./lib/htm.js";
import { h } from "./lib/preact.js";
import { change } from "./state.js";

export const html = htm.bind(h);

export const when = (at) => at.slice(0, 19).replace("T", " ");
export const nameOf = (part) => part.serial ?? part.part;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const filled = (form) => Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));

export const submitted = (handler) => (event) => {
  event.preventDefault();
  handler(event.currentTarget);
};

// The attributes of an input whose value lives in the state.
export const bound = (thing, name) => ({
  name,
  value: thing[name] ?? "",
  onInput: ({ target }) => change(thing, { [name]: target.value }),
});

export const Badge = ({ verdict, children }) => html`<span class="badge ${verdict}">${children ?? verdict}</span>`;
export const Problem = ({ text }) => text && html`<p class="problem" role="alert">${text}</p>`;

// Stands in for an answer that has not come.
export function Awaited({ what, error }) {
  if (!error) return html`<div class="awaited loading">Loading ${what}…</div>`;
  return html`<div class="awaited failed" role="alert">
    <p>Could not load ${what}. ${error}</p>
    <button onClick=${askAgainWhereFailed}>Try again</button>
  </div>`;
}

const open = (dialog) => void (dialog && !dialog.open && dialog.showModal());
export const Dialog = (properties) => html`<dialog ref=${open} ...${properties} />`;
