const table = document.querySelector("#students");
const body = table.tBodies[0];
const rows = [...body.rows];
const search = document.querySelector("#search");

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const texts = rows.map((row) => fold([0, 1, 3].map((column) => row.cells[column].textContent).join(" ")));

search.addEventListener("input", () => {
  const words = fold(search.value).split(/\s+/);
  rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
  const shown = rows.filter((row) => !row.hidden).length;
  document.querySelector("#shown").textContent = shown < rows.length ? `${shown} of ${rows.length}` : "";
});

const collator = new Intl.Collator(undefined, { numeric: true });

for (const heading of table.tHead.rows[0].cells) {
  heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = "numeric" in heading.dataset ? (a, b) => a - b : collator.compare;
    const keyed = rows.map((row) => [row.cells[heading.cellIndex].textContent.trim(), row]);
    // An empty cell is not a zero: it comes last in either direction.
    keyed.sort(([a], [b]) => !a - !b || sign * compare(a, b));
    body.replaceChildren();
    for (const [, row] of keyed) body.append(row);
  });
}
