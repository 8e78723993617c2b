// The zones of a part's recipe: their list, and a new one drawn on the view in sight.
import { ask, attempt, fetched, post } from "./api.js";
import { Awaited, filled, html, Problem, submitted } from "./pieces.js";
import { change, kept, state } from "./state.js";

function Drawing({ record, display, look, onSaved }) {
  const { draft } = look;
  const save = (form) => {
    const json = { ...filled(form), view: draft.view, polygon_px: draft.corners };
    attempt(draft, async () => {
      await post(`inspections/${record.id}/zones`, { json });
      look.draft = null;
      onSaved(`The zone ${json.name} is saved.`);
    });
  };
  const limit = ([name, title]) => html`<label>${title} <input name=${name} type="number" min="0" step="any" /></label>`;
  return html`<form id="zone" onSubmit=${submitted(save)}>
    <p>${draft.corners.length ? `It is drawn on ${display.frame_noun} ${draft.view}.` : "Touch its corners on the picture."} A flaw is in it if the flaw's whole box is.</p>
    <label>Name <input name="name" required maxlength="100" pattern=".*\\S.*" /></label>
    <label class="choice">
      <input name="ignore" type="checkbox" value="true" onChange=${({ target }) => change(draft, { ignores: target.checked })} />Ignore all in it
    </label>
    ${!draft.ignores && html`<div class="halves">${Object.entries(display.zone_limits).map(limit)}</div>`}
    <div class="fields pinned">
      <${Problem} text=${draft.error} />
      <button type="button" onClick=${() => change(look, { draft: null })}>Cancel</button>
      <button type="button" disabled=${!draft.corners.length} onClick=${() => change(draft, { corners: draft.corners.slice(0, -1) })}>Undo corner</button>
      <button class="main" disabled=${draft.busy || draft.corners.length < 3}>Save</button>
    </div>
  </form>`;
}

export function Zones({ record, display, look, rerun }) {
  const path = `inspections/${record.id}/zones`;
  const editing = kept(`editing/${record.id}`, () => ({ edits: 0 }));
  const onSaved = (notice) => {
    state.notice = notice;
    change(editing, { edits: editing.edits + 1, doomed: null });
  };
  if (look.draft) return html`<${Drawing} ...${{ record, display, look, onSaved }} />`;
  const { value: zones, error } = fetched(path, editing.edits);
  if (!zones) return html`<${Awaited} what="the zones" error=${error} />`;

  const mayChange = state.station?.may_change_recipes;
  const remove = (name) =>
    attempt(editing, async () => {
      await ask(`${path}?${new URLSearchParams({ name })}`, { method: "DELETE" });
      onSaved(`The zone ${name} is deleted.`);
    });
  const listed = ([name, [zone]]) => {
    const limits = Object.entries(display.zone_limits).filter(([key]) => key in zone).map(([key, title]) => `${title}: ${zone[key]}.`);
    return html`<li key=${name}>
      <div><b>${name}</b><span class="quiet">${zone.ignore ? "All in it is ignored." : limits.join(" ") || "It has the part's limits."}</span></div>
      ${mayChange && html`<button onClick=${() => change(editing, { doomed: editing.doomed === name ? null : name })}>${editing.doomed === name ? "Keep" : "Delete"}</button>`}
      ${editing.doomed === name && html`<button class="reject confirm" disabled=${editing.busy} onClick=${() => remove(name)}>Delete it from the recipe</button>`}
    </li>`;
  };
  const draw = () => change(look, { draft: { corners: [] }, isMarked: true });
  return html`
    <p class="quiet">The recipe ${record.recipe_name} has ${zones.length ? "these zones" : "no zones"} now. A change holds from the next part on.</p>
    <ul id="zones">${[...Map.groupBy(zones, (zone) => zone.name)].map(listed)}</ul>
    <${Problem} text=${editing.error} />
    ${!mayChange && html`<p>Only an engineer may change them.</p>`}
    ${!record.dropped_at && html`<p class="fields">
      ${mayChange && html`<button class="main" onClick=${draw}>Draw a zone</button>`} ${rerun("Try them on this part", true)}
    </p>`}
  `;
}
