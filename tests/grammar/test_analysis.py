from recognizer.grammar import Alternative, Grammar, Reference, Rule, Word, trim


def test_trim_keeps_the_language_and_the_weights(load, language):
    grammar = load("public <s> = /3/ a | /1/ <dead> <b> | /2/ c; <dead> = <dead> x; <b> = b;")
    trimmed = trim(grammar)
    assert list(trimmed.rules) == ["s"]
    assert [each.weight for each in trimmed.rules["s"].alternatives] == [3, 2]
    assert language(trimmed) == language(grammar)


def test_trim_follows_a_long_chain():
    symbols = [*(Reference(str(n + 1)) for n in range(5000)), Word("end")]
    rules = {str(n): Rule(str(n), (Alternative((s,)),)) for n, s in enumerate(symbols)}
    assert trim(Grammar(rules, ("0",))).rules == rules
