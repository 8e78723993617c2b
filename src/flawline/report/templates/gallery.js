// The filter of a run's gallery.
const form = document.getElementById("filter");
const FIRST_SIGHT = 200; // tiles. A closed group is not laid out, which keeps ten thousand parts quick

function showChosen() {
  let count = 0;
  for (const group of document.querySelectorAll("details.group")) {
    const before = count;
    for (const tile of group.querySelectorAll(".tile")) {
      tile.hidden = !isChosen({ ...tile.dataset, defects: tile.dataset.defects.split(" ") });
      tile.firstElementChild.hash = location.hash;
      if (!tile.hidden) count += 1;
    }
    Object.assign(group, { hidden: count === before, open: before < FIRST_SIGHT });
  }
  form.shown.value = `${count.toLocaleString("en")} shown`;
}

form.oninput = () => {
  location.replace(`#${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`);
  showChosen();
};
form.onsubmit = (event) => event.preventDefault();
for (const [name, value] of new URLSearchParams(location.hash.slice(1))) if (form.elements[name]) form.elements[name].value = value;
form.hidden = false;
showChosen();
