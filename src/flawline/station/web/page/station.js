import { api, badge, byId, filled, make, post, telling, when } from "./common.js";
import { showPart } from "./part.js";
import { showTrends } from "./trends.js";

const PAGE_ROWS = 50;
let state = {};
let refused = null; // the part that was last sent from here, and why it was not inspected

function row(part) {
  const name = [part.part, part.serial !== part.part && part.serial, part.lot && `lot ${part.lot}`].filter(Boolean).join(" · ");
  const outcome = part.decision ? ["Operator: ", badge(part.decision)] : [part.rerun_of ? "Run again. " : "", part.reason];
  return make("a", { className: "row", href: `#part/${part.id}` }, badge(part.verdict), make("b", {}, name), make("span", {}, when(part.at)), make("span", {}, ...outcome));
}

async function list(box, query) {
  const parts = await api(`inspections?${new URLSearchParams({ ...query, limit: PAGE_ROWS })}`);
  const more = make("button", { hidden: parts.length < PAGE_ROWS }, "More");
  more.onclick = telling(() => (more.remove(), list(box, { ...query, before_id: parts.at(-1).id })));
  if (!query.before_id) box.replaceChildren(parts.length ? "" : "None.");
  box.append(...parts.map(row), more);
}

const pages = {
  latest: () => {},
  review: () => list(byId("queue"), { waiting: true }),
  search: () => list(byId("found"), filled(byId("query"))),
  trends: showTrends,
  part: showPart,
};
const current = () => (location.hash.slice(1).split("/")[0] in pages ? location.hash.slice(1).split("/") : ["latest"]);

const route = telling(() => {
  const [name, id] = current();
  for (const each of Object.keys(pages)) byId(each).hidden = each !== name;
  for (const link of document.querySelectorAll("nav a")) link.toggleAttribute("aria-current", link.hash === `#${name}`);
  return pages[name](Number(id));
});

// While the station is down, the last verdict must not pass for that of the part now on the line.
function showBanner(fault) {
  if (refused?.after !== state.latest?.id) refused = null;
  const cause = fault ?? refused?.why;
  const part = cause ? null : state.latest;
  byId("evidence").style.visibility = cause ? "hidden" : "";
  byId("banner").className = cause ? "error" : (part?.verdict ?? "");
  byId("banner").href = part ? `#part/${part.id}` : "#latest";
  byId("verdict").textContent = fault ? "Not ready" : cause ? "No result" : (part?.verdict ?? "No part yet");
  byId("name").textContent = part ? (part.serial ?? part.part) : "";
  byId("why").textContent = cause ?? (part ? `${when(part.at)}. ${part.reason}` : "");
  byId("readiness").className = fault || state.warnings.length ? "reject" : "";
  byId("readiness").textContent = fault ? `Not ready: ${fault}` : (state.warnings[0] ?? `Ready: ${state.inspection}`);
}

async function showEvidence(isNew) {
  const picture = byId("evidence");
  const live = state.is_live && (await fetch("api/live.jpg"));
  if (live.status === 200) {
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(await live.blob());
  } else if (isNew && state.latest) {
    const { picture: name } = await api(`inspections/${state.latest.id}/display`);
    picture.hidden = true;
    if (name) picture.src = `api/inspections/${state.latest.id}/files/${name}`;
  }
}

async function poll() {
  try {
    const before = state;
    state = await api("state", { signal: AbortSignal.timeout(3000) });
    showBanner(state.fault);
    byId("waiting").textContent = state.waiting || "";
    byId("user").hidden = !state.has_users;
    byId("user").textContent = state.user ? `Sign out ${state.user}` : "Sign in";
    byId("typed-name").hidden = byId("decide").operator.disabled = state.has_users;
    byId("chosen").hidden = state.camera;
    if (String(before.recipes) !== String(state.recipes)) {
      byId("send").recipe.replaceChildren(...state.recipes.map((name) => new Option(name, name === "default" ? "" : name, false, name === "default")));
    }
    if (before.waiting !== state.waiting && current()[0] === "review") await pages.review();
    if (current()[0] === "latest" || !state.is_live) await showEvidence(before.latest?.id !== state.latest?.id);
  } catch (error) {
    showBanner(error.status === 401 ? error.message : "The station does not answer.");
  }
  setTimeout(poll, state.is_live ? 100 : 400);
}

byId("evidence").onload = ({ target }) => (target.hidden = false);
byId("query").onsubmit = telling(pages.search);
byId("period").onsubmit = telling(showTrends);
byId("send").onsubmit = telling(async ({ target }) => {
  const body = new FormData(target);
  if (state.camera || !target.files.value) body.delete("files");
  refused = { after: state.latest?.id, why: "Inspecting…" };
  showBanner(state.fault);
  try {
    await api(state.camera ? "trigger" : "inspections", { method: "POST", body });
    target.serial.value = target.files.value = "";
  } catch (error) {
    refused = { after: state.latest?.id, why: error.message };
  }
});
byId("login").onsubmit = telling(async ({ target }) => {
  await api("session", { method: "POST", headers: { authorization: `Bearer ${target.token.value}` } });
  location.reload();
});
byId("sign-in").onsubmit = telling(async ({ target }) => {
  await post("sign-in", filled(target));
  location.reload();
});
byId("user").onclick = telling(async () => {
  if (!state.user) return (byId("sign-in").hidden = false);
  await post("sign-out");
  location.reload();
});
window.onhashchange = route;
route();
poll();
