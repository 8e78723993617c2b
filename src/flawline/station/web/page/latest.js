// The part that was inspected last, and the form that sends the next.
import { attempt, post } from "./api.js";
import { Part } from "./part.js";
import { bound, html, submitted } from "./pieces.js";
import { state } from "./state.js";

function send(form) {
  const { sending, station } = state;
  const body = new FormData(form);
  if (sending.recipe === "default") body.delete("recipe"); // a part's name or its trigger may then choose
  attempt(sending, async () => {
    try {
      const { id } = await post(station.camera ? "trigger" : "inspections", { body, patienceMs: null });
      Object.assign(sending, { serial: "", awaited: id });
      if (form.files) form.files.value = "";
    } finally {
      sending.failedAfter = state.station.latest?.id;
    }
  });
}

function Send() {
  const { sending, station } = state;
  // A recipe whose file has gone stays chosen, so that the part is refused and not judged by another.
  const recipes = [...new Set([...station.recipes, sending.recipe])].sort();
  return html`<form id="send" class="fields" onSubmit=${submitted(send)}>
    <label>Serial number <input maxlength="200" ...${bound(sending, "serial")} /></label>
    <label>Lot <input maxlength="200" ...${bound(sending, "lot")} /></label>
    <label>Recipe <select ...${bound(sending, "recipe")}>${recipes.map((name) => html`<option key=${name} value=${name}>${name}</option>`)}</select></label>
    ${!station.camera && html`<label>Files <input name="files" type="file" multiple required /></label>`}
    <button class="main" disabled=${sending.busy}>Inspect</button>
  </form>`;
}

// Why the last verdict must not pass for that of the part now on the line, as a word and a sentence.
function withheld() {
  const { sending, station, silence } = state;
  if (silence ?? station?.fault) return ["Not ready", silence ?? station.fault];
  if (!station) return ["Connecting…"];
  if (sending.busy || sending.awaited > (station.latest?.id ?? 0)) return ["Inspecting…"];
  if (sending.error && sending.failedAfter === station.latest?.id) return ["No result", sending.error];
  return station.latest ? null : ["No part yet"];
}

export function Latest() {
  const part = state.deciding?.part ?? state.station?.latest; // it holds still while it is being decided
  const [word, why] = (!state.deciding && withheld()) || [];
  const live = state.live && html`<figure id="live"><figcaption>Live: now on the line</figcaption><img src=${state.live.url} alt="" /></figure>`;
  return html`
    ${word
      ? html`<section class="no-part">
          <header id="banner" class="error"><strong id="verdict">${word}</strong><p>${why}</p></header>
          ${live}
        </section>`
      : html`<${Part} key=${part.id} part=${part} live=${live} />`}
    ${state.station && html`<${Send} />`}
  `;
}
