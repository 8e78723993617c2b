// The page's one state. Everything on the screen is drawn from it, anew after each change.
import { render } from "./lib/preact.js";

export const state = {
  route: [], // the tab, the id of the part that is open in it, and its first panel
  station: null, // the last answer of /api/state
  silence: null, // why that answer is out of date
  live: null, // the address of the newest live frame
  sending: { serial: "", lot: "", recipe: "default" },
  deciding: null, // the part that the dialog is about, and what is entered in it
  signingIn: null,
  operator: "", // a typed name, where the station has no users
  filters: { search: {}, trends: {} },
  notice: null,
  kept: new Map(), // what belongs to the parts and lists that are on the screen
};

let page = () => null;
let used = new Set();

export function show(whole) {
  page = whole;
  change();
}

// Change some of the state, or of a thing in it, and draw the page.
export function change(thing = state, values = {}) {
  Object.assign(thing, values);
  used = new Set();
  render(page(), document.body);
  for (const [key, each] of state.kept) {
    if (used.has(key)) continue;
    state.kept.delete(key);
    each.forget?.();
  }
}

// A thing that lasts while it is drawn. Its key names its part, so nothing of one part can show with another.
export function kept(key, make) {
  used.add(key);
  if (!state.kept.has(key)) state.kept.set(key, make());
  return state.kept.get(key);
}
