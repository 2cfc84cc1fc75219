// Text reaches the page through `element` alone, which makes text nodes and never parses markup.

const $ = (id) => document.getElementById(id);

function element(tag, { style, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.style, style);
  made.append(...children.flat(2).filter(Boolean));
  return made;
}

function bytesOf(holder) {
  const text = atob(holder.textContent);
  return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
}

const unpacked = new Map();

function unpack(id) {
  if (!unpacked.has(id)) {
    const stream = new Blob([bytesOf($(id))]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpacked.set(id, new Response(stream).json());
  }
  return unpacked.get(id);
}

const fixed = (number, digits) => number?.toFixed(digits).replace("-", "−") ?? "–";

const chip = (kind, text) => element("span", { className: `chip ${kind}` }, text);

const causeOption = (row) => $("outcome").querySelector(`[value="${row.cause}"]`);

const isRejected = (row) => !row.accepted && row.seconds !== null;

function outcomeChips(row) {
  const label = row.cause === "unknown" ? "Wrong" : row.cause && causeOption(row).text;
  const chips = [
    row.cause ? row.cause !== "rejection" && chip("wrong", `✕ ${label}`) : chip("right", "✓ Right"),
    isRejected(row) && (row.cause || row.reason) && chip("rejected", row.reason ? `Rejected: ${row.reason.replace("-", " ")}` : "Rejected"),
    ...(row.accepted ? row.skipped.map((kind) => chip("skipped", kind)) : []),
  ];
  return chips.filter(Boolean).flatMap((each, index) => (index ? [" ", each] : [each]));
}

// The first entry, with what it lacks struck out and what it has instead marked.
function answerOf(row) {
  const runs = []; // Neighbouring errors read better as one.
  for (const [said, heard] of row.pairs) {
    const same = said === heard;
    if (row.ofSlots || runs.at(-1)?.same !== same) runs.push({ same, said: "", heard: "" });
    runs.at(-1).said += said && ` ${said}`;
    runs.at(-1).heard += heard && ` ${heard}`;
  }
  const marked = (tag, text) => text && element(tag, {}, text.trim());
  const edits = runs.map(({ same, said, heard }) => [same ? said : [marked("del", said), marked("ins", heard)], " "].flat());
  if (edits.length && !row.ofSlots) return edits;
  return [row.first, edits.length && element("div", {}, edits)];
}

// A recording in its own run or, if another has it too, in runs A and B.
function sidesOf(run, row) {
  const [own, other] = [{ run, row }, { run: run.other, row: row.other }];
  if (!row.other) return [own];
  return run.isA ? [own, other] : [other, own];
}

const sideChip = ({ row }, index) => chip(row.cause ? "wrong" : "right", `${"AB"[index]} ${row.cause ? "✕" : "✓"}`);

function bothAnswers(sides) {
  return sides.map(({ run, row }, index) => {
    const verdict = !row.accepted && element("em", {}, row.first ? "rejected: " : "no answer");
    const answer = element("div", {}, verdict, answerOf(row));
    return element("div", { className: "answer side", title: run.name }, sideChip({ row }, index), answer);
  });
}

// Without an answer the whole reference counts as deleted, however near the first entry came.
function errorNotes(row) {
  if (row.accepted || !row.errors) return [];
  const own = row.pairs.filter(([said, heard]) => said !== heard).length;
  return [`${isRejected(row) ? "rejected" : "no answer"}, so all deleted`, own && `${own} if accepted`].filter(Boolean);
}
