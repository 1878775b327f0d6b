// The table of students. Its sort, search and selection live in the address, so Back and Reload keep them.
const table = document.querySelector("#students");
const headings = [...table.tHead.rows[0].cells];
const search = document.querySelector("#search");
const collator = new Intl.Collator(undefined, { numeric: true });
const WORK = headings.findIndex((heading) => heading.dataset.key === "work");

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const students = [...table.tBodies[0].rows].map((row) => {
  const cells = [...row.cells].map((cell) => cell.textContent.trim());
  const words = fold(cells.filter((_, column) => "searched" in headings[column].dataset).join(" "));
  return { row, cells, words, page: row.querySelector("a").getAttribute("href"), selected: true };
});

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Keeps the students who lost points on this exercise, by this mistake, or both. Neither keeps everyone.
function select(exercise, mistake) {
  const selecting = Boolean(exercise || mistake);
  for (const student of students) {
    student.selected = !selecting;
    student.cells[WORK] = "";
    student.row.cells[WORK].replaceChildren();
  }
  for (const [id, label, isMistake, places] of selecting ? losses : []) {
    if ((exercise && id !== exercise) || (mistake && !(isMistake && label === mistake))) continue;
    for (const student of places.map((place) => students[place])) {
      const text = exercise ? label : id;
      const code = element("a", { href: `${student.page}#code-${id}`, title: "Their code" }, text);
      const feedback = element("a", { href: `${student.page}#${id}`, className: "small faint" }, "feedback");
      student.row.cells[WORK].append(element("div", {}, code, " ", feedback));
      student.cells[WORK] += `${text} `;
      student.selected = true;
    }
  }
  table.classList.toggle("selecting", selecting);
  document.querySelector("#selection").hidden = !selecting;
  document.querySelector("#selection span").textContent = mistake
    ? `Who made the mistake “${mistake}”${exercise ? ` in ${exercise}` : ""}`
    : `Who lost points on ${exercise}`;
}

function sort(key, descending) {
  const column = headings.findIndex((heading) => heading.dataset.key === key);
  const ordered = [...students];
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  if (column >= 0) {
    headings[column].setAttribute("aria-sort", descending ? "descending" : "ascending");
    const compare = "numeric" in headings[column].dataset ? (a, b) => a - b : collator.compare;
    // An empty cell is not a zero: it comes last in either direction.
    const order = (a, b) => !a - !b || (descending ? -1 : 1) * compare(a, b);
    ordered.sort((a, b) => order(a.cells[column], b.cells[column]));
  }
  table.tBodies[0].replaceChildren();
  for (const { row } of ordered) table.tBodies[0].append(row);
}

function filter(query) {
  const wanted = fold(query).split(/\s+/);
  for (const { row, cells, words, selected } of students) {
    const text = `${words} ${fold(cells[WORK])}`;
    row.hidden = !(selected && wanted.every((word) => text.includes(word)));
  }
  const shown = students.filter(({ row }) => !row.hidden).length;
  document.querySelector("#shown").textContent = shown < students.length ? `${shown} of ${students.length}` : "";
}

let view = new URLSearchParams();

function show(next) {
  const changed = (...keys) => keys.some((key) => next.get(key) !== view.get(key));
  if (changed("exercise", "mistake")) select(next.get("exercise"), next.get("mistake"));
  if (changed("sort", "descending", "exercise", "mistake")) sort(next.get("sort"), next.has("descending"));
  filter(next.get("search") ?? "");
  view = next;
}

function change(values, remember = "replaceState") {
  const next = new URLSearchParams(view);
  for (const [key, value] of Object.entries(values)) value ? next.set(key, value) : next.delete(key);
  show(next);
  history[remember](null, "", `#${next}`);
}

function restore() {
  show(new URLSearchParams(location.hash.slice(1)));
  search.value = view.get("search") ?? "";
}

search.addEventListener("input", () => change({ search: search.value }));
for (const heading of headings) {
  heading.addEventListener("click", () => {
    change({ sort: heading.dataset.key, descending: heading.getAttribute("aria-sort") === "ascending" && "yes" });
  });
}
document.addEventListener("click", (event) => {
  const link = event.target.closest("a.select");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const asked = new URLSearchParams(link.hash.slice(1));
  search.value = "";
  change({ exercise: asked.get("exercise"), mistake: asked.get("mistake"), search: "" }, "pushState");
  document.querySelector("#class").scrollIntoView();
  document.querySelector("#class").focus({ preventScroll: true });
});
// Following these links would take the table's state out of the address.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  });
}
addEventListener("popstate", restore);
restore();
