// Asking the station. Every failure becomes a sentence for an operator.
import { change, kept, state } from "./state.js";

const PATIENCE_MS = 15_000;
const PICTURE_PATIENCE_MS = 120_000; // a video is decoded up to the frame
export const NO_ANSWER = "The station does not answer.";

async function refusal(response) {
  const { detail } = await response.json().catch(() => ({}));
  if (typeof detail === "string") return detail;
  if (!Array.isArray(detail)) return "The station has a fault. Its log has the cause.";
  return `Check what is entered for: ${detail.map((each) => String(each.loc[1]).replaceAll("_", " ")).join(", ")}.`;
}

export async function ask(path, { json, patienceMs = PATIENCE_MS, signal, read = (answer) => answer.json(), ...options } = {}) {
  if (json) Object.assign(options, { headers: { "content-type": "application/json" }, body: JSON.stringify(json) });
  const ends = [signal, patienceMs && AbortSignal.timeout(patienceMs)].filter(Boolean);
  let response;
  try {
    response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.any(ends) });
    if (response.ok) return await read(response);
  } catch {
    throw new Error(NO_ANSWER);
  }
  if (response.status === 401) state.signingIn ??= {};
  throw new Error(await refusal(response));
}

export const post = (path, options) => ask(path, { method: "POST", ...options });

// Do something once at a time. `thing.busy` and `thing.error` say how it goes.
export async function attempt(thing, action) {
  if (thing.busy) return;
  change(thing, { busy: true, error: null });
  try {
    await action();
    change(thing, { busy: false });
  } catch (error) {
    change(thing, { busy: false, error: error.message });
  }
}

// The answer at a path, as {value} or {error}, or {} until it comes. A new `version` asks again.
export function fetched(path, version = null, options = {}) {
  const answer = kept(path, () => ({ forget: () => answer.asking.abort() }));
  if (answer.asking && answer.version === version) return answer;
  answer.asking?.abort();
  const { signal } = Object.assign(answer, { version, asking: new AbortController(), error: null }).asking;
  ask(path, { ...options, signal }).then(
    (value) => signal.aborted || change(answer, { value }),
    (error) => signal.aborted || change(answer, { value: null, error: error.message }),
  );
  return answer;
}

export function askAgainWhereFailed() {
  for (const [key, each] of state.kept) if (each.asking && each.error) state.kept.delete(key);
  change();
}

// It is decoded before it is shown, so that it and its marks appear together.
export async function pictureOf(response) {
  const blob = await response.blob();
  const url = await new Promise((resolve) => {
    Object.assign(new FileReader(), { onload: ({ target }) => resolve(target.result) }).readAsDataURL(blob);
  });
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  return { url, width: image.naturalWidth, height: image.naturalHeight };
}

export const fetchedPicture = (path) => fetched(path, null, { read: pictureOf, patienceMs: PICTURE_PATIENCE_MS });
