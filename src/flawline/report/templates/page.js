// What every page does. Each also reads without it.

// A file of the page's folder did not load, so the page was sent on alone.
const noteAlone = () => document.documentElement.classList.add("alone");
addEventListener("error", ({ target }) => target.matches?.("[data-in-folder]") && noteAlone(), true);

// The filter of a run's gallery stands in the address, and goes along from part to part.
function isChosen({ name, verdict, defects }) {
  const filter = new URLSearchParams(location.hash.slice(1));
  return (
    [null, verdict].includes(filter.get("verdict")) &&
    [null, ...defects].includes(filter.get("defect")) &&
    name.toLowerCase().includes((filter.get("name") ?? "").toLowerCase())
  );
}

addEventListener("click", ({ target }) => target.matches("#findings img") && target.closest("tr").classList.toggle("enlarged"));

// On a phone a row is a block, in which each cell needs its heading.
addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll("table:not(.facts)")) {
    const [header, ...rows] = table.rows;
    table.classList.add("stacks");
    for (const cell of rows.flatMap((row) => [...row.cells])) cell.dataset.heading = header.cells[cell.cellIndex]?.textContent ?? "";
  }
});
