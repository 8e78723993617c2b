// Yield, defects by kind, and control charts.
import { fetched } from "./api.js";
import { Component } from "./lib/preact.js";
import { Filter } from "./lists.js";
import { Awaited, Badge, counted, html, when } from "./pieces.js";
import { state } from "./state.js";

const [LINE, LIMIT, PAST] = ["#17517e", "#6b757e", "#b3261e"];

const FEWEST_POINTS = 8;

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const outOfControl = ({ values, limits }) => values.map((value, index) => (value < limits[index][0] || value > limits[index][1] ? value : null));

// Points stand evenly, in their order, so that a night or a weekend takes no room. The axis says when each was.
function plot(chart, element) {
  const { values, at, limits, centre, unit } = chart;
  const em = parseFloat(getComputedStyle(element).fontSize);
  const font = `${Math.round(0.8 * em)}px system-ui, sans-serif`;
  const amount = (value) => (unit === "share" ? percent(value) : String(Number(value.toPrecision(4))));
  const shown = (_, value) => (value === null ? "–" : amount(value));
  const rule = (label, dash) => ({ label, dash, stroke: LIMIT, value: shown, points: { show: values.length === 1 } });
  const times = (_, ticks) => ticks.map((index) => (at[index] ? `${at[index].slice(0, 10)}\n${at[index].slice(11, 19)}` : ""));
  const options = {
    width: element.clientWidth,
    height: 13 * em,
    padding: [em / 2, 2.5 * em, 0, 0],
    scales: { x: { time: false, range: () => [-0.5, values.length - 0.5] } },
    cursor: { drag: { x: false } },
    axes: [
      { font, size: 3 * em, space: 6 * em, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000], values: times },
      { font, size: 4 * em, values: (_, ticks) => ticks.map(amount) },
    ],
    series: [
      { label: "from", value: (_, index) => (index === null ? "–" : when(at[index])) },
      { label: "value", stroke: LINE, width: 2, value: shown },
      rule("mean"),
      rule("low", [6, 5]),
      rule("high", [6, 5]),
      { class: "unlisted", stroke: PAST, paths: () => null, points: { show: true, size: 0.6 * em, fill: PAST } },
    ],
  };
  const bounds = [0, 1].map((side) => limits.map((each) => each[side]));
  return new uPlot(options, [[...values.keys()], values, values.map(() => centre), ...bounds, outOfControl(chart)], element);
}

class Plot extends Component {
  draw = () => {
    this.plot?.destroy();
    this.plot = this.element && plot(this.props.chart, this.element);
  };
  resizing = new ResizeObserver(() => this.element?.clientWidth !== this.plot?.width && this.draw());
  hold = (element) => {
    this.element = element;
    if (element) this.resizing.observe(element);
    else this.resizing.disconnect();
    this.draw();
  };
  shouldComponentUpdate = ({ chart }) => chart !== this.props.chart;
  componentDidUpdate = this.draw;
  render = () => html`<div class="plot" ref=${this.hold} />`;
}

function Chart({ chart }) {
  const outside = outOfControl(chart).flatMap((value, index) => (value === null ? [] : [chart.at[index]]));
  return html`<figure>
    <h2>${chart.name}</h2>
    <p class=${outside.length ? "drift" : "quiet"}>
      ${outside.length ? `${counted(outside.length, "point")} out of control, the first from ${when(outside[0])}.` : chart.values.length < FEWEST_POINTS ? "There are too few points to say whether it is in control." : "In control."}
    </p>
    <${Plot} chart=${chart} />
  </figure>`;
}

function Figures({ trends }) {
  const most = Math.max(...Object.values(trends.defects));
  const bar = ([kind, count]) => html`<div class="bar">${kind.replaceAll("_", " ")}: ${count}<div style="width: ${(100 * count) / most}%" /></div>`;
  return html`
    <header>
      <div>
        <h1 id="yield">${counted(trends.parts, "part")}${trends.yield !== null && `, yield ${percent(trends.yield)}`}</h1>
        <p>${Object.entries(trends.verdicts).map(([verdict, count]) => html`<${Badge} verdict=${verdict}>${verdict} ${count}<//> `)}</p>
      </div>
      <div id="defects">${Object.entries(trends.defects).map(bar)}</div>
    </header>
    <div id="charts">${trends.charts.map((chart) => html`<${Chart} key=${chart.name} chart=${chart} />`)}</div>
  `;
}

export function Trends() {
  const { value: trends, error } = fetched(`statistics?${new URLSearchParams(state.filters.trends)}`, state.filters.asked);
  return html`
    <${Filter} tab="trends" />
    <section id="trends" class="list">${trends ? html`<${Figures} trends=${trends} />` : html`<${Awaited} what="the trends" error=${error} />`}</section>
  `;
}
