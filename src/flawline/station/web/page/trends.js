import { api, badge, byId, filled, make, shape } from "./common.js";

function chart({ name, values, centre, low, high }) {
  const [least, most] = [Math.min(low, ...values), Math.max(high, ...values)];
  const y = (value) => 140 - (130 * (value - least)) / (most - least || 1);
  const points = values.map((value, index) => [90 + (380 * index) / Math.max(values.length - 1, 1), y(value)]);
  const rules = Object.entries({ UCL: high, mean: centre, LCL: low }).flatMap(([label, value]) => [
    shape("line", { x1: 86, x2: 476, y1: y(value), y2: y(value), stroke: "#8b949c", "stroke-dasharray": label === "mean" ? "" : "5 4" }),
    shape("text", { x: 0, y: y(value) + 4 }, `${label} ${Number(value.toPrecision(3))}`),
  ]);
  const outside = points.filter((_, index) => values[index] < low || values[index] > high);
  const drawing = shape(
    "svg",
    { viewBox: "0 0 480 150", role: "img", "aria-label": `Control chart of ${name}` },
    ...rules,
    shape("polyline", { points, fill: "none", stroke: "#17517e" }),
    ...points.map(([cx, cy]) => shape("circle", { cx, cy, r: 2, fill: "#17517e" })),
    ...outside.map(([cx, cy]) => shape("circle", { cx, cy, r: 6, fill: "none", stroke: "#b3261e", "stroke-width": 2 })),
  );
  return make("div", {}, make("h2", {}, name, outside.length ? `: ${outside.length} out of control` : ""), drawing);
}

export async function showTrends() {
  const trends = await api(`statistics?${new URLSearchParams(filled(byId("period")))}`);
  byId("yield").textContent = `${trends.parts} parts` + (trends.yield === null ? "" : `, yield ${(100 * trends.yield).toFixed(1)}%`);
  byId("counts").replaceChildren(...Object.entries(trends.verdicts).flatMap(([verdict, count]) => [badge(verdict, `${verdict} ${count}`), " "]));
  const max = Math.max(...Object.values(trends.defects));
  byId("defects").replaceChildren(
    ...Object.entries(trends.defects).map(([kind, value]) =>
      make("div", { className: "bar" }, `${kind.replaceAll("_", " ")}: ${value}`, make("div", { style: `width: ${(100 * value) / max}%` })),
    ),
  );
  byId("charts").replaceChildren(...trends.charts.map(chart));
}
