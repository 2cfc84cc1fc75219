// The variables of W3C's Semantic Interpretation for Speech Recognition 1.0, for one sentence.
//
// A scope is a generator that evaluates each text sent to it, so a `var` lasts from tag to tag.
// Each file has one for its header tags, and inside it each application of a rule has its own.
(() => {
  const { parse, stringify } = JSON;
  // Made from a string, so that scripts see none of the names here.
  const fileScope = Function("return function* ($_) { with ($_) for (;;) $_.$_last = eval(yield $_.$_last); }")();
  // `$`, `$$` and `$name` are the working drafts' `out`, `rules.latest()` and `rules.name`.
  const RULE_SCOPE = `(function* (rules, meta, $_) {
    var out = this;
    Object.defineProperty($_, "$", { get: () => out, set: (value) => (out = value) });
    with ($_) for (;;) eval(yield);
  })`;
  const builtIn = new Set(Object.keys(globalThis));
  const files = [];
  const applications = [];

  function compiles(code) {
    try {
      return !!Function(code);
    } catch {
      return false;
    }
  }

  // The names that a text declares by `let`, `const` or `class` are those that a `var` clashes with.
  function lexical(code, names) {
    if (!names.length || compiles(`${code}\n;var ${names}`)) return [];
    if (names.length === 1) return names;
    const half = names.length >> 1;
    return [...lexical(code, names.slice(0, half)), ...lexical(code, names.slice(half))];
  }

  // They would end with their `eval`, so the scope gets a property for each.
  function lasting(code) {
    if (!/\b(let|const|class)\b/.test(code)) return code;
    const words = new Set(code.match(/[\p{L}_$][\p{L}\d_$]*(?![\p{L}\d_$]|\s*[:(.])/gu));
    const kept = lexical(code, [...words].filter((word) => compiles(`var ${word}`))).map(
      (name) => `${name}: { get: () => ${name}, set: ($_) => (${name} = $_), configurable: true }`,
    );
    return `${code}\n;Object.defineProperties($_, { ${kept} })`;
  }

  function started(scope) {
    scope.next();
    return scope;
  }

  function open(file, text) {
    const it = { draft: {} };
    it.rules = { __proto__: { latest: () => it.draft.$$ } };
    it.meta = { __proto__: { latest: () => it.latest, current: () => ({ text }) } };
    file.ruleScope ??= file.next(RULE_SCOPE).value;
    it.scope = started(file.ruleScope.call({}, it.rules, it.meta, it.draft));
    return it;
  }

  function plain(key, value) {
    if (typeof value === "string") return value.toWellFormed();
    // Microsoft's tags set `$._value` and JSGF's `this.$value`, where SISR's set `out`.
    const [only, ...more] = value instanceof Object ? Object.keys(value) : [];
    return /^[_$]value$/.test(only) && !more.length ? value[only] : value;
  }

  const commands = {
    compile: (code) => void Function(code),
    header: (file, code) => void (files[file] ??= started(fileScope({}))).next(lasting(code)),
    open: (file, text) => applications.push(open((files[file] ??= started(fileScope({}))), text)) - 1,
    // The references are the rules that matched since the application's last tag.
    tag(number, references, code) {
      const it = applications[number];
      for (const [name, text, value, application] of references) {
        const out = application === null ? value : applications[application].draft.$;
        it.rules[name] = it.draft["$" + name] = it.draft.$$ = out;
        it.meta[name] = it.latest = { text };
      }
      it.scope.next(lasting(code));
    },
    out: (number) => applications[number].draft.$,
    // The variables that scripts assigned to without declaring them.
    undeclared: () => Object.keys(globalThis).filter((name) => !builtIn.has(name)),
  };
  // The answer is a list, which is empty for `undefined`.
  return (command, parameters) => `[${stringify(commands[command](...parse(parameters)), plain) ?? ""}]`;
})();
