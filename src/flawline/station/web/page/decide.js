// An operator's decision. The dialog is bound to the part that was on the screen when its button was touched.
import { ask, attempt, NO_ANSWER, post } from "./api.js";
import { Badge, bound, Dialog, html, nameOf, Problem, submitted } from "./pieces.js";
import { change, state } from "./state.js";

const OTHER = "Other";
const WORDS = { accept: ["Accept", "accepted"], reject: ["Reject", "rejected"] };

// `decisions` are the part's so far, and null until it has loaded.
export function DecisionButtons({ part, picture, decisions }) {
  const { station } = state;
  const begin = (verdict) => change(state, { deciding: { part, picture, decisions, verdict }, signingIn: station.has_users && !station.user ? {} : null });
  const button = (verdict) =>
    html`<button id=${verdict} class="large ${verdict}" disabled=${!decisions || !station} onClick=${() => begin(verdict)}>${WORDS[verdict][0]}</button>`;
  return html`<footer class="verdicts">${Object.keys(WORDS).map(button)}</footer>`;
}

// The one below it in the list, or else the list.
async function nextForReview(id) {
  const [next] = await ask(`inspections?waiting=true&limit=1&before_id=${id}`, { patienceMs: 3000 }).catch(() => []);
  return next ? `review/${next.id}` : "review";
}

function save(deciding) {
  const { part, verdict, reason, note } = deciding;
  attempt(deciding, async () => {
    const json = { verdict, reason, note, operator: state.operator, after: deciding.decisions.length };
    const standing = (await post(`inspections/${part.id}/decisions`, { json })).decisions.at(-1);
    const next = state.route[0] === "review" && (await nextForReview(part.id));
    state.notice = `${nameOf(part)} is ${WORDS[standing.verdict][1]} by ${standing.operator}.`;
    if (state.deciding !== deciding) return;
    if (next) location.hash = next; // which closes the dialog
    else state.deciding = null;
  });
}

export function DecisionDialog() {
  const { deciding, station } = state;
  const { part, verdict, reason, busy, error } = deciding;
  const earlier = deciding.decisions.at(-1);
  const close = () => change(state, { deciding: null });
  const choice = (text) => html`<label class="choice">
    <input type="radio" name="reason" checked=${reason === text} onChange=${() => change(deciding, { reason: text })} />${text}
  </label>`;
  const unsure = `${NO_ANSWER} The decision may not be saved. Save it again: it never counts twice.`;
  return html`<${Dialog} id="decide" onClose=${close}>
    <form onSubmit=${submitted(() => save(deciding))}>
      <h1>${WORDS[verdict][0]} ${nameOf(part)}?</h1>
      <div class="halves">
        <fieldset id="reasons" disabled=${busy} aria-label="Reason">${[...new Set([...station.reasons[verdict], OTHER])].map(choice)}</fieldset>
        <fieldset disabled=${busy}>
          ${deciding.picture && html`<img src=${deciding.picture} alt="" />`}
          <p class="quiet">No. ${part.id}. The station gave <${Badge} verdict=${part.verdict} /></p>
          ${earlier && html`<p class="quiet">It replaces <${Badge} verdict=${earlier.verdict} /> by ${earlier.operator}.</p>`}
          <label>Note <input maxlength="2000" required=${reason === OTHER} pattern=".*\\S.*" ...${bound(deciding, "note")} /></label>
          ${!station.has_users && html`<label>Your name <input required maxlength="100" ...${bound(state, "operator")} /></label>`}
        </fieldset>
      </div>
      <${Problem} text=${error === NO_ANSWER ? unsure : error} />
      <footer>
        <button hidden disabled />${/* Enter, or a barcode reader's, must not decide. */ ""}
        <button type="button" disabled=${busy} onClick=${close}>Cancel</button>
        <button id="save" class="large ${verdict}" disabled=${busy || !reason}>${busy ? "Saving…" : reason ? WORDS[verdict][0] : "Pick a reason"}</button>
      </footer>
    </form>
  <//>`;
}
