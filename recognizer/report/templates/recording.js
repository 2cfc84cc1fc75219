// One recording: its facts, its sound, its N-best list and the chosen entry's words and tree.

const SCORES = ["acoustic", "grammar", "pause", "prosody", "rescoring", "second_pass", "total"];
const IF_USED = ["prosody", "rescoring", "second_pass"];
const PIXELS_PER_SECOND = 220; // at least
const PIXELS_PER_LETTER = 6.5;

let shown = null; // { run, row, sides, differ, details, entry, seconds }
let stopAt = Infinity;

// Show one of a recording's `sides`. If they `differ`, the answers of both are given.
async function showRecording({ run, row }, sides, differ) {
  const mine = (shown = { run, row, sides, differ, seconds: row.seconds });
  $("player").pause();
  const batch = await unpack(`batch-${run.number}-${Math.floor(row.number / run.batch)}`);
  if (shown !== mine) return;
  shown.details = batch[row.number % run.batch];
  $("name").textContent = row.name;
  for (const id of ["words", "entries", "tree"]) $(id).lang = run.language;
  showSides(shown);
  showFacts(shown);
  showEntries(shown);
  if (!$("recording").open) $("recording").showModal();
  chooseEntry(0);
  const [firstWord, frame] = [$("words").firstChild?.offsetLeft ?? 0, $("timeline").parentNode];
  frame.scrollLeft = firstWord > frame.clientWidth / 3 ? firstWord - 60 : 0;
  await showSound(shown);
}

function showSides({ run, sides }) {
  [$("sides").hidden, $("flip-key").hidden] = [!run.name, sides.length < 2];
  [...$("sides").children].forEach((button, index) => {
    const side = sides[index];
    button.hidden = !side;
    if (!side) return;
    button.replaceChildren(...(sides.length > 1 ? [sideChip(side, index), " "] : []), side.run.name);
    button.setAttribute("aria-pressed", side.run === run);
    button.onclick = side.run === run ? null : flipRun;
  });
}

function rivalsOf({ alternatives, heard }) {
  const values = alternatives.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return [values.length && `; or ${values.join(", ")}`, heard && `; heard “${heard}”`].filter(Boolean);
}

function showFacts({ run, row, sides, differ, details }) {
  const text = (...children) => element("span", { lang: run.language }, ...children);
  const why = details.failure ?? (row.cause && causeOption(row).dataset.meaning);
  const { referenceScore: score, referenceAcoustic: acoustic, doubt } = details;
  const part = acoustic === null ? "" : `, of which ${fixed(acoustic, 1)} is acoustic`;
  const facts = {
    Outcome: [outcomeChips(row), why && ` ${why}`, score !== null && ` The reference scores ${fixed(score, 1)}${part}.`],
    Speaker: row.speaker,
    Reference: row.reference && text(row.reference),
    Meant: row.meant !== null && (row.meant ? text(row.meant) : "Nothing: the speaker takes it back."),
    Doubt: doubt && [text(doubt.word), ` at ${doubt.start.toFixed(2)} s`, doubt.slot && `, for the slot ${doubt.slot}`, ...rivalsOf(doubt).map((each) => text(each))],
    [differ || row.accepted ? "Answer" : "First entry"]: differ ? text(bothAnswers(sides)) : row.pairs.length && text(answerOf(row)),
    Errors: errorNotes(row).length && [`${row.errors}: without an accepted answer, the whole reference counts as deleted`, ...errorNotes(row).slice(1)].join("; "),
    "Free phonemes": details.heard && element("small", {}, details.heard),
  };
  const given = Object.entries(facts).filter(([, value]) => value);
  $("facts").replaceChildren(...given.flatMap(([k, v]) => [element("dt", {}, k), element("dd", {}, v)]));
}

function showEntries({ run, details: { hypotheses } }) {
  const scores = SCORES.filter((part) => !IF_USED.includes(part) || hypotheses.some((h) => h.scores[part]));
  const labels = [...scores, "behind", "match", "confidence"].map((l) => l[0].toUpperCase() + l.slice(1).replace("_", " "));
  const head = [
    ["Rank", "Sentence"].map((label) => element("th", {}, label)),
    labels.map((label) => element("th", { className: "number score" }, label)),
  ];
  const rows = hypotheses.map((entry, index) => entryRow(entry, index, hypotheses[0], scores));
  $("entries").className = run.timed ? "" : "untimed";
  $("entries").replaceChildren(
    rows.length
      ? element("thead", {}, element("tr", {}, head))
      : element("caption", { className: "note" }, "The list is empty."),
    element("tbody", {}, rows),
  );
}

function entryRow(entry, index, top, scores) {
  const number = (text, kind = "", title = "") => element("td", { className: `number score ${kind}`, title }, text);
  const shown = (value) => (typeof value === "object" ? JSON.stringify(value) : value);
  const listed = (pairs) => Object.entries(pairs).map(([name, value]) => `${name}: ${shown(value)}`).join("; ");
  // Words that the first entry doesn't have at about that time stand out.
  const inTop = (word, start, end) => top.words.some(([w, a, b]) => w === word && a <= end && start <= b);
  const words = entry.words.map(([w, a, b]) => [inTop(w, a, b) ? w : element("mark", {}, w), " "]);
  const sure = entry.spans.filter((span) => span.confidence !== null).map((s) => `${s.slot} ${fixed(s.confidence, 2)}`);
  const notes = [
    listed(entry.slots),
    sure.length && `confidence in ${sure.join(", ")}`,
    ...entry.skipped.map(({ kind, text }) => `skipped ${kind}: ${text ?? "…"}`),
    entry.also.length && `also: ${entry.also.join(" / ")}`,
  ];
  return element(
    "tr",
    { className: entry.right ? "right" : "", onclick: () => chooseEntry(index) },
    element("td", {}, element("label", {}, element("input", { type: "radio", name: "entry" }), `${index + 1}`)),
    element("td", {}, words, entry.right && chip("right", "✓ Right"), notes.map((n) => n && element("small", {}, n))),
    scores.map((part) => number(fixed(entry.scores[part], 1), part, part === "prosody" ? listed(entry.prosody) : "")),
    number(index ? fixed(top.scores.total - entry.scores.total, 1) : ""),
    number(fixed(entry.match, 2)),
    number(fixed(entry.confidence, 2)),
  );
}

function chooseEntry(index) {
  const entry = shown.details.hypotheses[index];
  if (index && !entry) return;
  shown.entry = entry;
  if (entry) $("entries").querySelectorAll("input")[index].checked = true;
  $("parse").hidden = !entry?.parse;
  drawTree($("tree"), entry?.parse ?? "", entry?.words.map(([word]) => word) ?? []);
  showTimeline(shown);
}

function showTimeline({ run, entry, details: { doubt }, seconds }) {
  const share = (time) => `${(100 * time) / seconds}%`;
  const words = (entry?.words ?? []).map((word) => [...word, word[1] === doubt?.start ? "word doubt" : "word"]);
  const pauses = (entry?.pauses ?? []).map(([a, b]) => [null, a, b, `${Math.round(1000 * (b - a))} ms`, "pause"]);
  const skipped = (entry?.skipped ?? []).map(({ text, start, end, kind }) => [text ?? "…", start, end, kind, "skipped"]);
  const parts = run.timed ? [...words, ...pauses, ...skipped].sort((a, b) => a[1] - b[1]) : [];
  const button = ([word, start, end, note, className]) => {
    const style = { left: share(start), width: share(end - start) };
    const filled = entry.spans.filter((span) => className.startsWith("word") && span.text.includes(word) && span.start <= start && end <= span.end);
    const title = [word ?? "pause", `${start.toFixed(2)} to ${end.toFixed(2)} s`, ...filled.map(({ slot }) => `slot ${slot}`)].join(", ");
    const properties = { style, title, className, onclick: () => play(start, end) };
    const room = (end - start) * Math.max(PIXELS_PER_SECOND, $("recording").clientWidth / seconds);
    const label = (tag, text) => element(tag, { className: text.length * PIXELS_PER_LETTER > room ? "tight" : "" }, text);
    return element("button", properties, word ?? label("span", "pause"), label("small", note));
  };
  const edges = [...new Set(parts.flatMap(([, start, end]) => [start, end]))];
  const step = seconds > 6 ? 1 : 0.5;
  const ticks = Array.from({ length: Math.ceil(seconds / step) }, (_, n) => n * step);
  $("timeline").style.minWidth = `${seconds * PIXELS_PER_SECOND}px`;
  $("words").replaceChildren(...parts.map(button));
  $("ticks").replaceChildren(...ticks.map((time) => element("small", { style: { left: share(time) } }, `${time} s`)));
  $("marks").replaceChildren(
    ...edges.map((time) => element("i", { style: { left: share(time) } })),
    ...[2, 4, 6].map((k) => element("span", { style: { bottom: `${(1e5 * k) / TOP_HERTZ}%` } }, `${k} kHz`)),
  );
}

async function showSound(mine) {
  const player = $("player");
  URL.revokeObjectURL(player.src);
  player.removeAttribute("src");
  player.load();
  $("spectrogram").width = 0;
  const samples = await samplesOf(mine.row, mine.details).catch((error) => error);
  if (shown !== mine) return;
  const mute = samples instanceof Error;
  $("timeline").classList.toggle("mute", mute);
  [player.hidden, $("silent").hidden] = [mute, !mute];
  $("why").textContent = samples.message ?? "";
  if (mute) return;
  mine.seconds = samples.length / RATE;
  player.src = URL.createObjectURL(asWav(samples));
  drawSpectrogram($("spectrogram"), samples);
  showTimeline(mine);
  followPlayer();
}

function play(start, end = Infinity) {
  if (!$("player").src) return;
  [$("player").currentTime, stopAt] = [start, end];
  $("player").play().catch(() => {}); // Moving on to the next recording interrupts it.
}

function togglePlaying() {
  const { paused, ended, currentTime } = $("player");
  paused ? play(ended ? 0 : currentTime) : $("player").pause();
}

function followPlayer() {
  const player = $("player");
  if (player.currentTime >= stopAt) player.pause();
  $("playhead").style.left = `${(100 * player.currentTime) / shown.seconds}%`;
  $("playhead").hidden = !player.currentTime;
  if (player.currentTime) keepInView($("playhead"), $("timeline").parentNode);
  if (!player.paused) requestAnimationFrame(followPlayer);
}

// Turn a page at a time, since words that slide past can't be read.
function keepInView({ offsetLeft, offsetWidth }, frame) {
  const left = offsetLeft - frame.scrollLeft;
  if (left < 0 || left + offsetWidth > frame.clientWidth) frame.scrollLeft = offsetLeft - frame.clientWidth / 10;
}

$("player").onplay = $("player").onseeked = followPlayer;
$("player").onpause = () => (stopAt = Infinity);
$("spectrogram").onclick = ({ offsetX, target }) => play((offsetX / target.clientWidth) * shown.seconds);
$("folder").onchange = () => showSound(shown);
$("close").onclick = () => $("recording").close();
