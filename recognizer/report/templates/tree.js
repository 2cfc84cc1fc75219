// A parse such as `(<order> brew (<drink> latte))`, drawn as rules that span their words.

// A word may hold brackets or spaces itself, so the sentence's words guide the reading.
function readParse(parse, words) {
  const [leaves, rules, open] = [[], [], []];
  const token = /\(<(.*?)>(?=[ )])|(<pause>)|(\[\S*?\])|(\))|\{.*?\}(?=\)| [^}]|$)|./suy;
  for (let at = 0, next = 0; at < parse.length; ) {
    const word = words[next];
    if (parse[at - 1] === " " && parse.startsWith(word, at) && " )".includes(parse[at + word?.length])) {
      leaves.push({ text: word, depth: open.length });
      [at, next] = [at + word.length, next + 1];
      continue;
    }
    token.lastIndex = at;
    const [whole, name, pause, mark, close] = token.exec(parse);
    if (name !== undefined) open.push({ name, first: leaves.length, depth: open.length });
    else if (close && open.length) rules.push({ ...open.pop(), end: leaves.length });
    else if (pause || mark) leaves.push({ text: whole, depth: open.length, className: "pause" });
    at += whole.length;
  }
  return { leaves, rules: rules.filter((rule) => rule.first < rule.end) };
}

function drawTree(holder, parse, words) {
  const { leaves, rules } = readParse(parse, words);
  const cell = (className, text, depth, first, end) =>
    element("div", { className, style: { gridRow: depth + 1, gridColumn: `${first + 1} / ${end + 1}` } }, text);
  holder.replaceChildren(
    ...rules.map((rule) => cell("rule", rule.name, rule.depth, rule.first, rule.end)),
    ...leaves.map((leaf, at) => cell(leaf.className ?? "word", leaf.text, leaf.depth, at, at + 1)),
  );
}
