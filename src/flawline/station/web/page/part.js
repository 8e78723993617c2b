// One part: its verdict, its picture, its findings, its history, and the two buttons.
import { attempt, fetched, post } from "./api.js";
import { DecisionButtons } from "./decide.js";
import { Awaited, Badge, html, nameOf, Problem, when } from "./pieces.js";
import { change, kept, state } from "./state.js";
import { Viewer } from "./viewer.js";
import { Zones } from "./zones.js";

const LISTED_AT_ONCE = 100;
const LONG_NAME = 30; // characters

// How this part is being looked at.
const lookAt = (id, display) =>
  kept(`look/${id}`, () => ({
    panel: state.route[2] ?? "findings",
    frame: display.first_frame,
    sight: { zoom: 1 },
    level: 0.5,
    window: 1,
    isMarked: true,
    listed: LISTED_AT_ONCE,
    rerun: {},
  }));

function Banner({ part, record }) {
  const facts = [part.part !== nameOf(part) && part.part, part.lot && `lot ${part.lot}`, `recipe ${part.recipe_name}`, when(part.at), `no.\u00a0${part.id}`];
  const decision = record?.decisions.at(-1);
  return html`<header id="banner" class=${part.verdict}>
    <strong id="verdict">${part.verdict}</strong>
    <div><h1 id="name" class=${nameOf(part).length > LONG_NAME ? "long" : ""}>${nameOf(part)}</h1><p>${facts.filter(Boolean).join(" · ")}</p></div>
    ${part.rerun_of && html`<a class="chip" href="#part/${part.rerun_of}">This is a repeat. See the line's verdict</a>`}
    ${decision && html`<p class="chip" id="decided">Operator <${Badge} verdict=${decision.verdict} /></p>`}
  </header>`;
}

function Findings({ display, look }) {
  const zoomTo = (finding) => {
    const whole = { finding: null, sight: { zoom: 1 } };
    const place = { finding, frame: finding.place.frame, sight: { box: finding.place.box_px }, showsHeat: false };
    change(look, look.finding === finding ? whole : place);
  };
  const listed = (finding) => html`<li>
    <button class="finding ${finding.outcome}" disabled=${!finding.place} aria-pressed=${look.finding === finding} onClick=${() => zoomTo(finding)}>
      <b>${finding.title}</b><${Badge} verdict=${finding.outcome} />
      ${finding.value && html`<span class="figures">${finding.value}${finding.limit && html`<small>, limit ${finding.limit}</small>`}</span>`}
      <span class="quiet">${finding.message}</span>
    </button>
  </li>`;
  const more = display.findings.length - look.listed;
  return html`
    <ul id="findings">${display.findings.slice(0, look.listed).map(listed)}</ul>
    ${more > 0 && html`<button onClick=${() => change(look, { listed: Infinity })}>Show ${more} more</button>`}
    ${display.remarks.map((text) => html`<p class="remark">${text}</p>`)}
  `;
}

function History({ record, rerun }) {
  const runs = fetched(`inspections/${record.id}/runs`);
  const decided = (each) => html`<li class="decision">
    <${Badge} verdict=${each.verdict} /> by ${each.operator}: ${each.reason}${each.note && ` (${each.note})`}
    <span class="quiet">${when(each.at)}</span>
  </li>`;
  const ran = (run) => html`<li class="run">
    <${Badge} verdict=${run.verdict} /> <a href="#part/${run.id}">${run.rerun_of ? "run again" : "inspected"}, no. ${run.id}</a>
    <span class="quiet">${when(run.at)}</span>
  </li>`;
  const events = [...(runs.value ?? []).map((run) => [run.at, ran(run)]), ...record.decisions.map((each) => [each.at, decided(each)])];
  return html`
    <ul id="history">${events.sort(([a], [b]) => Date.parse(a) - Date.parse(b)).map(([, item]) => item)}</ul>
    ${!runs.value && html`<${Awaited} what="its runs" error=${runs.error} />`}
    <p class="fields">
      <a id="report" class="button" href="api/inspections/${record.id}/files/report.html">Report</a>
      ${!record.dropped_at && rerun("Run again")}
    </p>
  `;
}

function Panels({ record, display, look }) {
  const runAgain = (isCurrent) =>
    attempt(look.rerun, async () => {
      const from = state.route;
      const { id } = await post(`inspections/${record.id}/rerun?current_recipe=${isCurrent}`, { patienceMs: null });
      if (state.route === from && !state.deciding) location.hash = `part/${id}`;
    });
  const rerun = (label, isCurrent = false) =>
    html`<button disabled=${look.rerun.busy} onClick=${() => runAgain(isCurrent)}>${look.rerun.busy ? "Inspecting…" : label}</button>`;
  const panels = { findings: Findings, history: History, ...(display.zone_limits && { zones: Zones }) };
  // Latest moves on with the line, so whatever takes longer than a look is done on the part's own page.
  const open = (panel) => {
    if (state.route.length === 1 && panel !== "findings") location.hash = `part/${record.id}/${panel}`;
    else change(look, { panel, draft: null });
  };
  return html`
    <div class="tabs">${Object.keys(panels).map((name) => html`<button aria-pressed=${name === look.panel} onClick=${() => open(name)}>${name}</button>`)}</div>
    <div class="panel"><${panels[look.panel] ?? Findings} ...${{ record, display, look, rerun }} /><${Problem} text=${look.rerun.error} /></div>
  `;
}

// `part` is its row in a list. The rest is asked for by its id.
export function Part({ part, live }) {
  const answers = [fetched(`inspections/${part.id}`, state.station?.decisions), fetched(`inspections/${part.id}/display`)];
  const [record, display] = answers.map((each) => each.value);
  const look = record && display && lookAt(part.id, display);
  const picture = display?.picture && !record?.dropped_at && `api/inspections/${part.id}/files/${display.picture}`;
  return html`<section class="part" data-id=${part.id}>
    <${Banner} part=${part} record=${record} />
    ${look
      ? html`<${Viewer} ...${{ record, display, look, live }} /><aside><${Panels} ...${{ record, display, look }} /></aside>`
      : html`<${Awaited} what="this part" error=${answers.find((each) => each.error)?.error} />`}
    <${DecisionButtons} part=${part} picture=${picture} decisions=${look && record.decisions} />
  </section>`;
}

export function OpenPart({ id }) {
  const { value: runs, error } = fetched(`inspections/${id}/runs`);
  return runs ? html`<${Part} part=${runs.find((run) => run.id === id)} />` : html`<${Awaited} what="part no. ${id}" error=${error} />`;
}
