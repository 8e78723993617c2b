// One part: its views, the operator's decision, and a casting's zones.
import { api, badge, byId, filled, make, post, shape, tell, telling, when } from "./common.js";

const picture = byId("picture");
let record = null;
let zoom = 1;
let corners = [];

const label = (text, x, y) => shape("text", { x, y, "font-size": picture.naturalWidth / 28 }, text);

function drawMarks() {
  const view = byId("view").valueAsNumber;
  const marks = [];
  if (byId("marked").checked) {
    for (const [flaws, style] of [[record.flaws, ""], [record.undecided, "unsure"]]) {
      for (const flaw of flaws ?? []) {
        const [x0, y0, x1, y1] = flaw.sightings.find((each) => each.view === view)?.box_px ?? [];
        if (x0 === undefined) continue;
        marks.push(shape("rect", { class: style, x: x0 - 5, y: y0 - 5, width: x1 - x0 + 10, height: y1 - y0 + 10 }), label(flaw.id, x1 + 8, y0));
      }
    }
    for (const [index, wire] of (record.wires ?? []).entries()) {
      const isFaint = Object.values(wire.margins).some((margin) => margin < 0);
      marks.push(shape("polygon", { class: wire.state === "intact" && isFaint ? "unsure" : wire.state, points: wire.contour_px }));
      marks.push(label(index + 1, ...wire.skeleton_px[0]));
    }
    for (const zone of (record.recipe.zones ?? []).filter((each) => each.view === view)) {
      marks.push(shape("polygon", { class: "zone", points: zone.polygon_px }));
    }
  }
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
  byId("caption").value = `${record.frames ? "Frame" : "View"} ${value} of 0–${max}`;
  picture.src = `api/inspections/${record.id}/views/${value}?level=${byId("level").value}&window=${byId("window").value}`;
}

function describe() {
  byId("title").replaceChildren(badge(record.verdict), ` ${record.part}`);
  const facts = { No: record.id, Serial: record.serial, Lot: record.lot, Recipe: record.recipe_name, "Run again from": record.rerun_of, At: when(record.inspected_at) };
  byId("facts").textContent = Object.entries(facts).filter(([, value]) => value).map((pair) => pair.join(" ")).join(" · ");
  byId("reasons").replaceChildren(...[...record.reasons, ...record.warnings].map((text) => make("li", {}, text)));
  byId("decisions").replaceChildren(
    ...record.decisions.map((each) => make("li", {}, badge(each.verdict), ` by ${each.operator}, ${when(each.at)}: ${each.reason}`)),
  );
}

export async function showPart(id) {
  record = await api(`inspections/${id}`);
  [zoom, corners] = [1, []];
  describe();
  const sightings = [...(record.undecided ?? []), ...(record.flaws ?? [])][0]?.sightings ?? [];
  const stretch = [...(record.imperfections ?? []), ...(record.borderline ?? []), ...(record.not_graded ?? [])][0];
  byId("view").max = (record.view_names?.length || record.frames || 1) - 1;
  byId("view").value = sightings[sightings.length >> 1]?.view ?? stretch?.first_frame ?? 0;
  byId("report").href = `api/inspections/${id}/files/report.html`;
  byId("zoning").hidden = !record.view_names?.length;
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
