// The way to the run's gallery, and to the parts before and after this one in it.
if (typeof parts !== "undefined" && parts.length > 1) {
  const nav = document.getElementById("neighbours");
  const { page, run } = nav.dataset;
  const chosen = parts.filter(([own, name, verdict, defects]) => own === page || isChosen({ name, verdict, defects }));
  const at = chosen.findIndex(([own]) => own === page);
  const link = (text, path, rel) =>
    Object.assign(document.createElement(path ? "a" : "span"), { textContent: path ? text : "", rel, href: `${run}/${encodeURI(path)}${location.hash}` });
  nav.append(
    link("◀ Previous", chosen[at - 1]?.[0], "prev"),
    link(at < 0 ? "All parts" : `All parts (${at + 1} of ${chosen.length})`, "report.html", "up"),
    link("Next ▶", chosen[at + 1]?.[0], "next"),
  );
  nav.hidden = false;
}
