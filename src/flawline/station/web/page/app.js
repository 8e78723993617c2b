// The tabs, and the loop that keeps up with the station.
import { ask, askAgainWhereFailed, pictureOf } from "./api.js";
import { DecisionDialog } from "./decide.js";
import { Latest } from "./latest.js";
import { Review, Search } from "./lists.js";
import { OpenPart } from "./part.js";
import { html } from "./pieces.js";
import { SignIn, User } from "./signin.js";
import { change, show, state } from "./state.js";
import { Trends } from "./trends.js";

const TABS = { latest: Latest, review: Review, search: Search, trends: Trends };
const POLL_MS = 400;
const LIVE_MS = 100;
const SILENCE_MS = 3000;

function Readiness() {
  const fault = state.silence ?? state.station?.fault;
  const warning = fault ? `Not ready: ${fault}` : state.station?.warnings[0];
  const text = warning ?? (state.station && `Ready: ${state.station.inspection}`);
  return html`<span id="readiness" role="status" class=${warning ? "reject" : ""}>${text}</span>`;
}

function Page() {
  const [tab, id] = state.route;
  const Tab = id ? OpenPart : TABS[tab];
  const link = (name) => html`<a href="#${name}" aria-current=${name === tab ? "page" : undefined}>
    ${name} ${name === "review" && html`<b id="waiting">${state.station?.waiting || ""}</b>`}
  </a>`;
  return html`
    <nav>${Object.keys(TABS).map(link)}<${Readiness} /><${User} /></nav>
    <main key=${state.route.join()}><${Tab} id=${id} /></main>
    ${state.notice && html`<p id="notice" key=${state.notice} role="status" onAnimationEnd=${() => change(state, { notice: null })}>${state.notice}</p>`}
    ${state.signingIn ? html`<${SignIn} />` : state.deciding && html`<${DecisionDialog} />`}
  `;
}

function route() {
  const [tab, id, panel] = location.hash.slice(1).split("/");
  const isPart = /^\d+$/.test(id);
  change(state, { route: isPart ? [tab, Number(id), panel] : [Object.hasOwn(TABS, tab) ? tab : "latest"], deciding: null });
}

async function poll() {
  try {
    const [wasSilent, station] = [state.silence, await ask("state", { patienceMs: SILENCE_MS })];
    change(state, { station, silence: null });
    if (wasSilent) askAgainWhereFailed();
  } catch (error) {
    change(state, { silence: error.message });
  }
  setTimeout(poll, POLL_MS);
}

async function watch() {
  const read = (response) => (response.status === 200 ? pictureOf(response) : null);
  const isWatched = state.station?.is_live && !state.silence && state.route.join() === "latest";
  const live = isWatched ? await ask("live.jpg", { read, patienceMs: SILENCE_MS }).catch(() => null) : null;
  if (live || state.live) change(state, { live });
  setTimeout(watch, LIVE_MS);
}

window.onhashchange = route;
route();
show(() => html`<${Page} />`);
poll();
watch();
