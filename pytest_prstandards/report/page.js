"use strict";
const byId = (id) => document.getElementById(id);
const controls = ["search", "standard", "outcome", "severity"].map(byId);
const cards = [...document.querySelectorAll(".finding")];
const rows = [...document.querySelectorAll("tbody tr")];

function show(elements, counter, wanted) {
  let count = 0;
  for (const element of elements) {
    element.hidden = !wanted(element);
    if (!element.hidden) count += 1;
  }
  const total = elements.length.toLocaleString("en");
  if (counter) counter.textContent = count === elements.length ? total : `${count.toLocaleString("en")} of ${total}`;
}

function filter() {
  const [search, standard, outcome, severity] = controls.map((control) => control.value);
  const inFile = (path) => path.toLowerCase().includes(search.trim().toLowerCase());
  const inCheck = (column, kind) => (!standard || column === standard) && (!outcome || kind === outcome);
  const hasCard = new Set();
  show(cards, byId("finding-count"), ({ dataset: card }) => {
    const wanted = inFile(card.path) && inCheck(card.column, card.outcome) && (!severity || card.severity === severity);
    if (wanted) hasCard.add(card.path);
    return wanted;
  });
  show(rows, byId("file-count"), (row) => {
    const path = row.cells[0].textContent;
    if (severity) return hasCard.has(path);
    return inFile(path) && [...row.cells].some((cell) => cell.className && inCheck(cell.dataset.column, cell.className));
  });
  byId("clear").hidden = controls.every((control) => !control.value);
}

function choose(...values) {
  controls.forEach((control, index) => (control.value = values[index] ?? ""));
  filter();
}

if (rows.length) {
  byId("filters").hidden = false;
  byId("filters").addEventListener("input", filter);
  byId("clear").addEventListener("click", () => choose());
  document.querySelector("tbody").addEventListener("click", ({ target }) => {
    if (target.dataset.column) choose(target.parentElement.cells[0].textContent, target.dataset.column);
  });
}
