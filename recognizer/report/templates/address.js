// The view stands in the address after the #, so that it survives a reload and can be sent on.
// Runs and recordings go by name, since their numbers change when a report is written again.

const DEFAULTS = { run: "", search: "", outcome: "", speaker: "", said: "", heard: "", sort: "number", order: "ascending", page: "1", recording: "", side: "" };

let remembered = {}; // { address, activity }

function viewFields() {
  const [said, heard] = view.confusion ?? ["", ""];
  return {
    run: view.run.name,
    search: $("search").value,
    outcome: $("outcome").value,
    speaker: $("speaker").value,
    said,
    heard,
    sort: view.sort,
    order: sortOrder(),
    page: `${view.page + 1}`,
    recording: view.opened?.key ?? "",
    side: view.flipped ? "other" : "",
  };
}

const viewAddress = () => `#${new URLSearchParams(Object.entries(viewFields()).filter(([key, value]) => value !== DEFAULTS[key]))}`;

// Each change is a step in the history, but one `activity`, such as typing, is one step.
function remember(activity) {
  const address = viewAddress();
  if (address === remembered.address) return;
  if (activity && activity === remembered.activity) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  remembered = { address, activity };
}

function runNamed(name) {
  const number = [...document.querySelectorAll(".run")].findIndex(({ dataset }) => dataset.name === name);
  return number < 0 ? Number(document.querySelector("main").dataset.baseline) : number;
}

// Take on those of the fields that the page has a place for.
function setView(run, { search, outcome, speaker, said, heard, sort, order, page, recording, side }) {
  [$("search").value, $("outcome").value] = [search, outcome];
  showRun(run);
  $("speaker").value = speaker;
  const confusions = [...document.querySelectorAll(".confusions button")];
  view.confusion = confusions.some(({ dataset }) => dataset.said === said && dataset.heard === heard) ? [said, heard] : null;
  view.sort = sortButtons.some(({ dataset }) => dataset.sort === sort) ? sort : DEFAULTS.sort;
  view.direction = order === "descending" ? -1 : 1;
  filterRows();
  showPage(page - 1 || 0);
  view.opened = view.rows.find((row) => row.key === recording) ?? null;
  view.flipped = Boolean(view.opened) && side === "other";
  if (view.opened) view.place = view.rows.indexOf(view.opened);
}

// An address that names anything which the page lacks gives the default view.
async function followAddress() {
  const { hash } = location;
  const asked = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const [run, baseline] = await Promise.all([loadRun(runNamed(asked.run)), loadRun(runNamed())]);
  if (hash !== location.hash) return;
  setView(run, { ...DEFAULTS, ...asked });
  const found = viewFields();
  if (Object.entries(asked).some(([key, value]) => found[key] !== value)) setView(baseline, DEFAULTS);
  remembered = { address: viewAddress() };
  view.opened ? showOpened() : $("recording").close();
}

addEventListener("hashchange", followAddress);
followAddress().then(() => {
  const isOfList = ([key, value]) => key !== "run" && value !== DEFAULTS[key];
  if (view.run && Object.entries(viewFields()).some(isOfList)) $("recordings").scrollIntoView();
});
