// One part: its views, the operator's decision, and the zones drawn on it.
import { api, badge, byId, filled, make, post, shape, tell, telling, when } from "./common.js";

const picture = byId("picture");
let record = null;
let display = null; // its frames and marks
let zoom = 1;
let corners = [];

const label = (text, x, y) => shape("text", { x, y, "font-size": picture.naturalWidth / 28 }, text);

function drawn({ style, box_px, outline_px, label: text }) {
  if (!box_px) return [shape("polygon", { class: style, points: outline_px }), label(text, ...(outline_px[0] ?? [0, 0]))];
  const [x0, y0, x1, y1] = box_px;
  return [shape("rect", { class: style, x: x0 - 5, y: y0 - 5, width: x1 - x0 + 10, height: y1 - y0 + 10 }), label(text, x1 + 8, y0)];
}

function drawMarks() {
  const view = byId("view").valueAsNumber;
  const marks = byId("marked").checked ? display.marks.filter((mark) => mark.frame === view).flatMap(drawn) : [];
  marks.push(shape("polygon", { class: "zone", points: corners }), ...corners.map(([cx, cy]) => shape("circle", { class: "zone", cx, cy, r: 3 })));
  byId("marks").replaceChildren(...marks);
}

function fit() {
  const [frame, { naturalWidth: width, naturalHeight: height }] = [byId("frame"), picture];
  if (!width) return;
  const middle = [(frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth, (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight];
  byId("stage").style.width = `${zoom * Math.min(frame.offsetWidth, (frame.offsetHeight * width) / height)}px`;
  frame.scrollTo(middle[0] * frame.scrollWidth - frame.clientWidth / 2, middle[1] * frame.scrollHeight - frame.clientHeight / 2);
  byId("marks").setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
}

function showView() {
  const { value, max } = byId("view");
  for (const id of ["back", "view", "next", "caption"]) byId(id).hidden = max === "0";
  byId("caption").value = `${display.frame_noun} ${value} of 0–${max}`;
  picture.src = `api/inspections/${record.id}/views/${value}?level=${byId("level").value}&window=${byId("window").value}`;
}

function describe() {
  byId("title").replaceChildren(badge(record.verdict), ` ${record.part}`);
  const facts = { No: record.id, Serial: record.serial, Lot: record.lot, Recipe: record.recipe_name, "Run again from": record.rerun_of, At: when(record.inspected_at) };
  byId("facts").textContent = Object.entries(facts).filter(([, value]) => value).map((pair) => pair.join(" ")).join(" · ");
  const dropped = record.dropped_at ? [`Its pictures were dropped on ${record.dropped_at.slice(0, 10)}.`] : [];
  byId("reasons").replaceChildren(...[...record.reasons, ...record.warnings, ...dropped].map((text) => make("li", {}, text)));
  byId("decisions").replaceChildren(
    ...record.decisions.map((each) => make("li", {}, badge(each.verdict), ` by ${each.operator}, ${when(each.at)}: ${each.reason}`)),
  );
}

export async function showPart(id) {
  [record, display] = await Promise.all([api(`inspections/${id}`), api(`inspections/${id}/display`)]);
  [zoom, corners] = [1, []];
  describe();
  byId("view").max = display.frames - 1;
  byId("view").value = display.first_frame;
  byId("report").href = `api/inspections/${id}/files/report.html`;
  byId("zoning").hidden = !display.zone_limits;
  byId("limits").replaceChildren(
    ...Object.entries(display.zone_limits ?? {}).map(([name, title]) => make("label", {}, title, make("input", { name, type: "number", min: 0, step: "any" }))),
  );
  byId("decide").reason.value = "";
  byId("stage").hidden = true;
  showView();
}

picture.onload = () => {
  byId("stage").hidden = false;
  fit();
  drawMarks();
};
for (const id of ["view", "level", "window"]) byId(id).oninput = showView;
byId("marked").onchange = drawMarks;
byId("back").onclick = () => (byId("view").stepDown(), showView());
byId("next").onclick = () => (byId("view").stepUp(), showView());
byId("larger").onclick = () => ((zoom = Math.min(zoom * 1.6, 17)), fit());
byId("smaller").onclick = () => ((zoom = Math.max(zoom / 1.6, 1)), fit());
byId("rerun").onclick = telling(async () => (location.hash = `part/${(await post(`inspections/${record.id}/rerun`)).id}`));

byId("decide").onsubmit = telling(async ({ target, submitter }) => {
  record = await post(`inspections/${record.id}/decisions`, { ...filled(target), verdict: submitter.value });
  target.reason.value = "";
  describe();
});

byId("marks").onclick = ({ clientX, clientY }) => {
  if (!byId("zoning").open || byId("zoning").hidden) return;
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(byId("marks").getScreenCTM().inverse());
  corners.push([Math.round(x), Math.round(y)]);
  drawMarks();
};
byId("undo").onclick = () => (corners.pop(), drawMarks());
byId("zone").onsubmit = telling(async ({ target }) => {
  if (corners.length < 3) throw new Error("Touch at least three corners on the view.");
  await post(`inspections/${record.id}/zones`, { ...filled(target), view: byId("view").valueAsNumber, polygon_px: corners });
  corners = [];
  target.reset();
  drawMarks();
  tell(`The zone is saved to the recipe ${record.recipe_name}.`);
});
