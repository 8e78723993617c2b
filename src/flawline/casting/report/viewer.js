const byId = (id) => document.getElementById(id);
const { folder, record } = JSON.parse(byId("data").textContent);
const slider = byId("slider");
const count = record.view_names.length;
const STYLES = { "past a limit": "reject", "near a limit": "review", allowed: "allowed", ignored: "ignored" };
let chosen = null; // the flaw whose crop was clicked
let timer = null;

function mark(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return byId("marks").appendChild(element);
}

function drawFlaw(flaw, isSure, view) {
  const here = flaw.sightings.find((sighting) => sighting.view === view);
  if (!here) return;
  const kind = !isSure && flaw.outcome === "past a limit" ? "review" : STYLES[flaw.outcome];
  const style = flaw.id === chosen ? `${kind} chosen` : kind;
  if (byId("tracks").checked) {
    const r = record.size_px[0] / 400;
    for (const each of flaw.sightings) if (each !== here) mark("circle", { class: style, cx: each.x_px, cy: each.y_px, r });
  }
  const pad = record.size_px[0] / 150; // keeps the line off the flaw
  const [x0, y0, x1, y1] = here.box_px;
  mark("rect", { class: style, x: x0 - pad, y: y0 - pad, width: x1 - x0 + 2 * pad, height: y1 - y0 + 2 * pad });
  if (view === flaw.best_view) for (const outline of flaw.outlines_px) mark("polygon", { class: style, points: outline.join(" ") });
  const left = x1 > 0.93 * record.size_px[0];
  const place = { x: left ? x0 - 1.5 * pad : x1 + 1.5 * pad, y: here.y_px + pad, "text-anchor": left ? "end" : "start" };
  mark("text", { class: style, ...place }).textContent = isSure ? flaw.id : `${flaw.id}?`;
}

function show(wanted = slider.valueAsNumber) {
  const view = (wanted + count) % count;
  slider.value = view;
  byId("picture").setAttribute("href", `${folder}/view-${view}.jpg`);
  byId("picture").style.filter = byId("enhance").checked ? "url(#detail)" : "";
  byId("caption").textContent = `View ${view} of 0–${count - 1}: ${record.view_names[view]}`;
  byId("marks").replaceChildren();
  if (!byId("overlays").checked) return;
  for (const zone of record.zones) if (zone.view === view) mark("polygon", { class: "zone", points: zone.polygon_px.join(" ") });
  for (const flaw of record.flaws) drawFlaw(flaw, true, view);
  for (const flaw of record.undecided) drawFlaw(flaw, false, view);
}

const step = (by) => show(slider.valueAsNumber + by);
byId("back").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("play").onclick = () => {
  timer = timer ? clearInterval(timer) : setInterval(() => step(1), 160);
  byId("play").textContent = timer ? "Stop" : "Play";
};
for (const id of ["slider", "overlays", "tracks", "enhance"]) byId(id).oninput = () => show();
document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.target.matches("input")) step(by);
});
for (const link of document.querySelectorAll("a[data-view]")) {
  link.onclick = (event) => {
    event.preventDefault(); // the address holds the gallery's filter
    byId("viewer").scrollIntoView();
    chosen = Number(link.dataset.flaw);
    show(Number(link.dataset.view));
  };
}
const first = [...record.flaws, ...record.undecided][0];
show(first ? first.sightings[first.sightings.length >> 1].view : 0);
