// The reader's decisions on the flaws and on the part, saved as a table of labels.
const labels = byId("labels");
let isUnsaved = false;

// A spreadsheet would run text that starts like a formula.
const cell = (value) => (typeof value === "string" ? `"${value.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"` : value);

labels.onsubmit = (event) => {
  event.preventDefault();
  const decided = new FormData(labels);
  const part = [record.part, record.source, decided.get("verdict")];
  const rows = [...record.flaws, ...record.undecided].flatMap((flaw) =>
    flaw.sightings.map((each) => [...part, flaw.id, decided.get(flaw.id), each.view, ...each.box_px]),
  );
  const header = ["part", "source", "verdict", "flaw", "decision", "view", "x0", "y0", "x1", "y1"];
  const lines = [header, ...(rows.length ? rows : [part])].map((row) => `${row.map(cell)}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `labels-${record.part}.csv` }).click();
  isUnsaved = false;
};
addEventListener("change", ({ target }) => (isUnsaved ||= target.form === labels));
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
for (const each of document.querySelectorAll(".decides")) each.hidden = false;
