// A part's views, with their marks and its heat map. Zoom by a finding, a button, the wheel or two fingers.
import { fetchedPicture } from "./api.js";
import { Awaited, bound, html } from "./pieces.js";
import { change } from "./state.js";

const MOST_ZOOM = 24;
const FINDING_ZOOM = 6; // the most that a finding is shown at
const SURROUND = 2.5; // in sides of its box
const TAP_PX = 10; // a finger that moves further is dragging

const within = (value, least, most) => Math.min(Math.max(value, least), most);

// The middle and the zoom of what is in sight. `sight` holds those, or a box to look at.
function framing(sight, { width, height }) {
  let { x = width / 2, y = height / 2, zoom } = sight;
  if (sight.box) {
    const [x0, y0, x1, y1] = sight.box;
    [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
    zoom = Math.min(width / (x1 - x0) / SURROUND, height / (y1 - y0) / SURROUND, FINDING_ZOOM);
  }
  zoom = within(zoom, 1, MOST_ZOOM);
  const [across, down] = [width / zoom / 2, height / zoom / 2];
  return { x: within(x, across, width - across), y: within(y, down, height - down), zoom };
}

function zoomBy(look, factor) {
  const sight = framing(look.sight, look.shown);
  change(look, { sight: { ...sight, zoom: sight.zoom * factor } });
}

function gestures(look, onTap) {
  const fingers = (look.fingers ??= new Map());
  const spread = ([a, b] = fingers.values()) => Math.hypot(a.x - b.x, a.y - b.y);
  const lift = ({ pointerId }) => fingers.delete(pointerId);
  return {
    onWheel: ({ deltaY }) => zoomBy(look, Math.exp(-deltaY / 400)),
    onPointerDown: ({ currentTarget, pointerId, x, y }) => {
      currentTarget.setPointerCapture(pointerId);
      look.movedPx = fingers.size ? Infinity : 0;
      fingers.set(pointerId, { x, y });
    },
    onPointerMove: ({ currentTarget, pointerId, x, y }) => {
      if (!fingers.has(pointerId)) return;
      const [was, apart, sight] = [fingers.get(pointerId), fingers.size === 2 && spread(), framing(look.sight, look.shown)];
      const scale = currentTarget.getScreenCTM().a * fingers.size;
      fingers.set(pointerId, { x, y });
      look.movedPx += Math.hypot(x - was.x, y - was.y);
      const zoom = apart ? (sight.zoom * spread()) / apart : sight.zoom;
      change(look, { sight: { x: sight.x - (x - was.x) / scale, y: sight.y - (y - was.y) / scale, zoom } });
    },
    onPointerUp: (event) => {
      const { x, y } = new DOMPoint(event.x, event.y).matrixTransform(event.currentTarget.getScreenCTM().inverse());
      if (lift(event) && look.movedPx < TAP_PX) onTap([Math.round(x), Math.round(y)]);
    },
    onPointerCancel: lift,
  };
}

// `em` is a label's height in the picture's pixels, and `sight` is the middle of what shows.
function Mark({ mark: { style, box_px, outline_px, label }, em, sight, title }) {
  const corners = box_px ? [box_px.slice(0, 2), box_px.slice(2)] : outline_px;
  const [xs, ys] = [corners.map(([x]) => x), corners.map(([, y]) => y)];
  const clear = box_px ? em / 4 : 0;
  const [x0, y0, x1, y1] = [Math.min(...xs) - clear, Math.min(...ys) - clear, Math.max(...xs) + clear, Math.max(...ys) + clear];
  const side = x0 + x1 > 2 * sight.x ? "end" : "start"; // a label runs towards the middle
  const beside = { x: side === "end" ? x1 : x0, y: y0 > 1.3 * em ? y0 - em / 3 : Math.min(y1, y0 + 4 * em) + em, "text-anchor": side };
  const at = style === "zone" ? ys.indexOf(y0) : 0;
  const place = box_px ? beside : { x: xs[at], y: Math.max(ys[at], em), "font-size": 0.7 * em };
  return corners.length > 0 && html`<g class="${style} ${title ? "chosen" : ""}">
    ${box_px ? html`<rect x=${x0} y=${y0} width=${x1 - x0} height=${y1 - y0} />` : html`<polygon points=${outline_px.join(" ")} />`}
    <text ...${place}>${title} ${label}</text>
  </g>`;
}

function Picture({ display, look, isCurrent }) {
  const { shown, draft } = look;
  const sight = framing(look.sight, shown);
  const [width, height] = [shown.width / sight.zoom, shown.height / sight.zoom];
  const em = Math.max(width, 1.3 * height) / 28;
  const marks = look.isMarked ? display.marks.filter((mark) => mark.frame === shown.frame) : [];
  const lead = look.finding ?? display.findings[0]; // only one is named on the picture, or the names would hide it
  const leadMark = lead?.place?.frame === shown.frame && marks.find((mark) => String(mark.box_px) === String(lead.place.box_px));
  const addCorner = (corner) => draft && isCurrent && !draft.busy && change(draft, { view: shown.frame, corners: [...draft.corners, corner] });
  const box = [sight.x - width / 2 - 0.5, sight.y - height / 2 - 0.5, width, height];
  return html`<svg id="picture" class=${isCurrent ? "" : "stale"} data-frame=${shown.frame} viewBox=${box.join(" ")} font-size=${em} ...${gestures(look, addCorner)}>
    <image href=${shown.url} x="-0.5" y="-0.5" width=${shown.width} height=${shown.height} />
    ${marks.map((mark) => html`<${Mark} ...${{ mark, em, sight }} title=${mark === leadMark && lead.title} />`)}
    ${draft && html`<g class="zone draft">
      <polygon points=${draft.corners.join(" ")} />
      ${draft.corners.map(([cx, cy]) => html`<circle cx=${cx} cy=${cy} r=${em / 5} />`)}
    </g>`}
  </svg>`;
}

function Tools({ display, look }) {
  const last = display.frames - 1;
  const isHeld = look.draft?.corners.length > 0; // a zone's corners all lie in one view
  const go = (frame) => change(look, { frame: within(frame, 0, last), showsHeat: false });
  const toggle = (name, label) => html`<button aria-pressed=${Boolean(look[name])} onClick=${() => change(look, { [name]: !look[name] })}>${label}</button>`;
  return html`
    ${look.isAdjusting && html`<div class="tools">
      <label>Level <input type="range" min="0" max="1" step="0.01" ...${bound(look, "level")} /></label>
      <label>Window <input type="range" min="0.02" max="1" step="0.01" ...${bound(look, "window")} /></label>
    </div>`}
    <div class="tools">
      ${last > 0 && html`
        <button aria-label="Previous ${display.frame_noun}" disabled=${isHeld} onClick=${() => go(look.frame - 1)}>◀</button>
        <input id="frame" type="range" aria-label=${display.frame_noun} max=${last} value=${look.frame} disabled=${isHeld} onInput=${({ target }) => go(target.valueAsNumber)} />
        <button aria-label="Next ${display.frame_noun}" disabled=${isHeld} onClick=${() => go(look.frame + 1)}>▶</button>`}
      <button aria-label="Zoom out" disabled=${!look.shown} onClick=${() => zoomBy(look, 1 / 2)}>−</button>
      <button aria-label="Zoom in" disabled=${!look.shown} onClick=${() => zoomBy(look, 2)}>+</button>
      ${toggle("isMarked", "Marks")}${toggle("isAdjusting", "Contrast")}
    </div>
  `;
}

// The view that is wanted, or the one before it until that comes. Only one is asked for at a time.
function loadView(id, look) {
  const wanted = { frame: look.frame, path: `inspections/${id}/views/${look.frame}?level=${look.level}&window=${look.window}` };
  const { value, error } = fetchedPicture((look.asked ??= wanted).path);
  if (value) look.shown = { ...value, ...look.asked };
  if ((value || error) && look.asked.path !== wanted.path) {
    look.asked = wanted;
    return loadView(id, look);
  }
  return { error, isCurrent: Boolean(value) };
}

export function Viewer({ record, display, look, live }) {
  const absence = record.dropped_at ? `Its pictures were dropped on ${record.dropped_at.slice(0, 10)}.` : !display.frames && "There is no picture.";
  if (absence) return html`<div class="viewer"><div class="stage"><div class="awaited">${absence}</div><div class="insets">${live}</div></div></div>`;
  const { error, isCurrent } = loadView(record.id, look);
  const heat = display.heat_map && html`<img src="api/inspections/${record.id}/files/${display.heat_map}" alt="Heat map" />`;
  const picture = look.shown && !error ? html`<${Picture} ...${{ display, look, isCurrent }} />` : html`<${Awaited} what="the picture" error=${error} />`;
  const showsHeat = look.showsHeat && !look.draft;
  return html`<div class="viewer">
    <div class="stage">
      ${showsHeat ? heat : picture}
      ${look.shown && !error && !showsHeat && display.frames > 1 && html`<output id="caption">${display.frame_noun} ${look.shown.frame} of 0–${display.frames - 1}</output>`}
      <div class="insets">
        ${heat && html`<button id="heat" aria-pressed=${Boolean(showsHeat)} onClick=${() => change(look, { showsHeat: !showsHeat })}>Heat map ${heat}</button>`}
        ${live}
      </div>
    </div>
    <${Tools} display=${display} look=${look} />
  </div>`;
}
