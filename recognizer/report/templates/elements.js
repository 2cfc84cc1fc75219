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

// The answer, with what it lacks struck out and what it has instead marked.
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

// The answers of runs A and B, for a recording on which they differ.
function bothAnswers({ isA }, row) {
  return (isA ? [row, row.other] : [row.other, row]).map((side, index) => {
    const label = chip(side.cause ? "wrong" : "right", `${"AB"[index]} ${side.cause ? "✕" : "✓"}`);
    const answer = side.accepted ? element("div", {}, answerOf(side)) : element("em", {}, "no answer");
    return element("div", { className: "answer side" }, label, answer);
  });
}
