// The list of recordings. Only one page of it is in the document, however long it is.

const PAGE_ROWS = 50;
const OUTCOMES = {
  "": () => true,
  failed: (row) => row.cause,
  right: (row) => !row.cause,
  lower: (row) => row.rank > 1,
  absent: (row) => row.cause && !row.rank,
  rejected: isRejected,
  skipping: (row) => row.skipped.length || row.meant !== null,
  differing: (row) => row.change,
  either: (row) => row.change && row.change !== "changed",
};

// `opened` is the row in the dialog, which shows it in the other run while it is `flipped`.
const view = { run: null, rows: [], page: 0, place: 0, sort: "number", direction: 1, confusion: null, opened: null, flipped: false };
const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/\s/g, "");
const collator = new Intl.Collator(undefined, { numeric: true });
const sortButtons = [...$("list").tHead.querySelectorAll("button")];

async function unpackRun(number) {
  const run = await unpack(`rows-${number}`);
  run.rows.forEach((row, index) => (row.number = index));
  return { ...run, ...$(`run-${number}`).dataset, number };
}

// Return a run with the `other` that it is compared with, if there is one.
async function loadRun(number) {
  const run = await unpackRun(number);
  const beside = $(`beside-${number}`) && (await unpack(`beside-${number}`));
  const other = beside && (await unpackRun(beside.run));
  const namesakes = new Map();
  for (const row of run.rows) {
    const [place, change] = beside?.rows[row.number] ?? [];
    [row.other, row.change] = [other?.rows[place], change];
    row.words = [row.name, row.reference, row.first, change ? row.other.first : ""].map(folded).join("\n");
    const count = (namesakes.get(row.name) ?? 0) + 1;
    namesakes.set(row.name, count);
    row.key = row.name.toWellFormed() + (count > 1 ? `#${count}` : "");
  }
  return { ...run, other, isA: beside?.isA };
}

function showRun(run) {
  view.run = run;
  $("changes").hidden = $("changes").disabled = !run.other;
  if (!run.other && $("changes").querySelector(":checked")) $("outcome").value = "";
  document.querySelectorAll(".run").forEach((section, index) => (section.hidden = index !== run.number));
  document.querySelectorAll("#runs input").forEach((input, index) => (input.checked = index === run.number));
  thinLabels($(`run-${run.number}`));
  const speakers = [...new Set(run.rows.map((row) => row.speaker))].filter(Boolean).sort(collator.compare);
  const chosen = $("speaker").value;
  $("speaker").replaceChildren(new Option("Every speaker", ""));
  for (const name of speakers) $("speaker").add(new Option(name, name, false, name === chosen));
  $("speaker").hidden = !speakers.length;
  $("list").classList.toggle("no-speakers", !speakers.length);
  $("list").classList.toggle("untimed", !run.timed);
  $("list").querySelector("th.confidence button").textContent = run.tested;
}

function filterRows() {
  const [sought, outcome, speaker] = [folded($("search").value), $("outcome").value, $("speaker").value];
  const fits = OUTCOMES[outcome] ?? ((row) => row.cause === outcome || row.change === outcome);
  const [said, heard] = view.confusion ?? [];
  const confused = (row) => !view.confusion || (row.accepted && row.pairs.some(([a, b]) => a === said && b === heard));
  view.rows = view.run.rows
    .filter((row) => fits(row) && (!speaker || row.speaker === speaker) && confused(row) && row.words.includes(sought))
    .sort((a, b) => view.direction * compare(a[view.sort], b[view.sort]));
  for (const { dataset, parentNode } of sortButtons) parentNode.ariaSort = dataset.sort === view.sort ? sortOrder() : null;
  $("confusion").hidden = !view.confusion;
  $("confusion").textContent = `${said || "nothing"} → ${heard || "nothing"} ✕`;
  $("count").value = `${view.rows.length.toLocaleString("en")} of ${view.run.rows.length.toLocaleString("en")}`;
  showPage(0);
}

const sortOrder = () => (view.direction > 0 ? "ascending" : "descending");

// A missing value, such as the rank of a list without the right entry, sorts as the greatest.
function compare(a, b) {
  if (a === null || b === null) return (a === null) - (b === null);
  return typeof a === "string" ? collator.compare(a, b) : a - b;
}

function showPage(page) {
  const pages = Math.max(1, Math.ceil(view.rows.length / PAGE_ROWS));
  view.page = Math.max(0, Math.min(pages - 1, Math.floor(page)));
  const first = view.page * PAGE_ROWS;
  const rows = view.rows.slice(first, first + PAGE_ROWS).map((row, index) => listRow(row, first + index));
  const none = element("tr", {}, element("td", { colSpan: 8, className: "note" }, "No recording fits these filters."));
  $("list").tBodies[0].replaceChildren(...(rows.length ? rows : [none]));
  $("pages").hidden = pages === 1;
  [$("page").value, $("page").max, $("last-page").textContent] = [view.page + 1, pages, pages];
  [$("earlier").disabled, $("later").disabled] = [view.page === 0, view.page === pages - 1];
}

function turnTo(page) {
  showPage(page);
  remember();
}

function listRow(row, place) {
  const cell = (className, ...children) => element("td", { className }, ...children);
  const alone = (row.cause || row.ofSlots || row.meant) && element("div", { className: "answer" }, answerOf(row));
  const answer = row.change ? bothAnswers(sidesOf(view.run, row)) : alone;
  return element(
    "tr",
    { onclick: () => getSelection().isCollapsed && openAt(place) },
    cell("name", element("button", { className: "link", id: `row-${place}`, onclick: opener(place) }, row.name)),
    cell("speaker", row.speaker),
    element("td", { className: "reference", lang: view.run.language }, row.reference, answer),
    cell("cause", outcomeChips(row)),
    cell("number rank", fixed(row.rank, 0)),
    cell("number errors", fixed(row.errors, 0), errorNotes(row).map((note) => element("small", {}, note))),
    cell("number confidence", fixed(row.confidence, 2)),
    cell("number seconds", fixed(row.seconds, 1)),
  );
}

// A click on a row that selects its text opens nothing, but its button always does.
const opener = (place) => (event) => {
  event.stopPropagation();
  openAt(place);
};

function openAt(place) {
  if (!view.rows[place]) return;
  [view.place, view.opened] = [place, view.rows[place]];
  showOpened();
  remember("recording");
}

function showOpened() {
  const sides = sidesOf(view.run, view.opened);
  const other = view.flipped && sides.find(({ run }) => run !== view.run);
  $("place").textContent = `${(view.place + 1).toLocaleString("en")} of ${view.rows.length.toLocaleString("en")}`;
  showRecording(other || { run: view.run, row: view.opened }, sides, view.opened.change);
}

function flipRun() {
  if (!view.opened?.other) return;
  view.flipped = !view.flipped;
  openAt(view.place);
}

function focusRow(place) {
  if (!view.rows[place]) return;
  if (!$(`row-${place}`)) turnTo(place / PAGE_ROWS);
  $(`row-${place}`).focus();
}

function sortBy(key) {
  view.direction = view.sort === key ? -view.direction : 1;
  view.sort = key;
  refilter();
}

function refilter(activity) {
  filterRows();
  remember(activity);
}

// A cause, a confusion or a speaker in the overview lists just the recordings that it counts.
function listOnly({ outcome = "", speaker = "", said, heard }) {
  [$("search").value, $("outcome").value, $("speaker").value] = ["", outcome, speaker];
  view.confusion = said === undefined ? null : [said, heard];
  refilter();
  $("recordings").scrollIntoView();
  focusRow(0);
}

function actionFor({ key, target }) {
  if ($("recording").open) {
    if (/^[1-9]$/.test(key)) return () => chooseEntry(key - 1);
    return { j: () => openAt(view.place + 1), k: () => openAt(view.place - 1), p: togglePlaying, r: flipRun }[key];
  }
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[key];
  if (step && target.id.startsWith("row-")) return () => focusRow(Number(target.id.slice(4)) + step);
  if (key === "/" && target.id !== "search") return () => $("search").focus();
}

document.addEventListener("keydown", (event) => {
  const action = !(event.ctrlKey || event.metaKey || event.altKey) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
for (const button of document.querySelectorAll(".run button")) button.onclick = () => listOnly(button.dataset);
for (const button of sortButtons) button.onclick = () => sortBy(button.dataset.sort);
for (const [id, step] of [["earlier", -1], ["later", 1]]) {
  $(id).onclick = () => focusRow((view.page + step) * PAGE_ROWS);
}
$("runs")?.addEventListener("change", async (event) => {
  showRun(await loadRun(Number(event.target.value)));
  refilter();
});
$("filters").oninput = ({ target }) => refilter(target.id === "search" && "typing");
$("filters").onsubmit = (event) => {
  event.preventDefault();
  focusRow(0);
};
$("confusion").onclick = () => {
  view.confusion = null;
  refilter();
  $("search").focus();
};
$("page").onchange = () => turnTo($("page").value - 1);
$("previous").onclick = () => openAt(view.place - 1);
$("next").onclick = () => openAt(view.place + 1);
$("recording").onclose = () => {
  if ($("recording").open) return; // The event comes late, and another was opened meanwhile.
  $("player").pause();
  const byReader = view.opened; // and not by the address, which has its own page
  [view.opened, view.flipped] = [null, false];
  if (byReader || $(`row-${view.place}`)) focusRow(view.place);
  remember();
};
// Following the link would replace the address.
$("skip").onclick = (event) => {
  event.preventDefault();
  $("search").focus();
};
