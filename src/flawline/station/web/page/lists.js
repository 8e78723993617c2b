// The lists of parts: those that wait for a decision, and those that a search finds.
import { fetched } from "./api.js";
import { Awaited, Badge, counted, filled, html, nameOf, submitted, when } from "./pieces.js";
import { change, kept, state } from "./state.js";

const PAGE_ROWS = 100;
const VERDICTS = ["accept", "reject", "review", "error", "measured"];

function Row({ part }) {
  const names = [part.part !== nameOf(part) && part.part, part.lot && `lot ${part.lot}`, when(part.at), part.rerun_of && "run again"];
  return html`<a class="row" href="#${state.route[0]}/${part.id}">
    <${Badge} verdict=${part.verdict} />
    <div><b>${nameOf(part)}</b><span class="quiet">${names.filter(Boolean).join(" · ")}</span></div>
    <span>${part.decision ? html`Operator <${Badge} verdict=${part.decision} />` : part.reason}</span>
  </a>`;
}

// Each page asks for the next, once it is wanted. `above` counts the parts of the pages before it.
function Rows({ query, version, none, above = 0 }) {
  const path = `inspections?${new URLSearchParams({ ...query, limit: PAGE_ROWS })}`;
  const { value: parts, error } = fetched(path, version);
  const next = kept(`after/${path}`, () => ({}));
  if (!parts) return html`<${Awaited} what="the parts" error=${error} />`;
  const count = above + parts.filter((part) => !part.rerun_of).length;
  const rest = next.isWanted
    ? html`<${Rows} query=${{ ...query, before_id: parts.at(-1)?.id }} version=${version} above=${count} />`
    : html`<button onClick=${() => change(next, { isWanted: true })}>Show more</button>`;
  return html`
    ${parts.map((part) => html`<${Row} key=${part.id} part=${part} />`)}
    ${parts.length === PAGE_ROWS ? rest : html`<p id="count">${parts.length || above ? `${counted(count, "part")} in all.` : none}</p>`}
  `;
}

// The fields by which Search and Trends choose their parts.
export function Filter({ tab, children }) {
  const chosen = state.filters[tab];
  const field = (label, name, type) => html`<label>${label} <input name=${name} type=${type} maxlength="200" defaultValue=${chosen[name] ?? ""} /></label>`;
  const apply = (form) => change(state.filters, { [tab]: filled(form), asked: performance.now() });
  return html`<form id="filter" class="fields" onSubmit=${submitted(apply)}>
    ${field("Lot, exactly", "lot", "search")}${field("Name contains", "text", "search")}
    ${tab === "search" && html`<label>Verdict <select name="verdict">
      <option value="">any</option>
      ${VERDICTS.map((each) => html`<option defaultSelected=${each === chosen.verdict}>${each}</option>`)}
    </select></label>`}
    ${field("From", "since", "date")}${field("To", "until", "date")}
    <button class="main">Show</button>
    ${children}
  </form>`;
}

export function Review() {
  const version = `${state.station?.waiting} ${state.station?.decisions}`;
  return html`<section id="queue" class="list">
    <h1>Waiting for a decision</h1>
    <${Rows} query=${{ waiting: true }} version=${version} none="No part is waiting." />
  </section>`;
}

export function Search() {
  return html`
    <${Filter} tab="search"><a class="button" href="api/labels.csv" download>Export decisions</a><//>
    <section id="found" class="list"><${Rows} query=${state.filters.search} version=${state.filters.asked} none="No part is found." /></section>
  `;
}
