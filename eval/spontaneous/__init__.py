"""Test sets of speech that strays from its grammar. All are seeded, and decoded as `decode` does.

- `spliced-orders`: real coffee orders, cut at program-made word times and joined by 150 to 350 ms
  of their own background. They have no transcripts, so only orders that decode to their labelled
  slots are used. A corrected value comes from another order, mostly of another speaker.
- `spliced-calls`, `spliced-ja`: likewise, with a grammar that lists the part's sentences.
- `synthetic-en`, `synthetic-ja`: the commands of `domains.toml`, with editing terms and asides, by
  Piper, which needs eSpeak NG, and Open JTalk. Each part has its own voice.
- `numbers`: synthetic repairs that `en/numbers` and `en/times` could read as one value.
- `home`, `burger`, `digits`, `yesno`: the scripts of `requests.toml`, by Piper. They are
  model-written, without sight of the asides, the rules for repairs or `en/yesno`. Those of the kind
  `nothing` ask for nothing that the grammar has. Those lists were then widened on the dev part.
- `near-misses`: real orders, with one spoken word changed in the grammar, or taken out of it.
- `opposites-real`: real sentences, under their transcript with one word changed to its opposite.
- `opposites-en`, `opposites-ja`: synthetic commands under a grammar that has only the opposite
  value, with a negation, and taken back.
- `accents`: learners and children. Each part has half of the speakers, but both halves were in view
  when the calibration's priors were chosen.
- `rhymes`: a sentence's last word among its five rhymes, and the five alone.
- `commands`: ten single words by many speakers, and other words against those ten.
- `text-rhymes`: those sentences with `<TEXT>` for the last word. Each part has half of the sets.
- `text-requests`: the model-written scripts of `free_text.toml`, by Piper: list items, titles and
  reminders; the grammar's own sentences; repairs; negated or unfinished ones; and empty slots.
- `text-talk`: real calls, with `<TEXT>` after their first word, and after ten short verbs.
- `talk`: an order between two stretches of talk that is kept out of training, and that talk alone.
- `keywords`: `--spot` for the five words of `calls`: alone, in sentences, and in talk without them.
  `en` was trained on the `librispeech` talk, and on other callers' keywords.
- `ordinary-words`: `--spot` for a random word of three syllables or more in a sentence of
  `en-crowd`. Other sentences' words fill the list. It always takes the dev part, on which `en` was
  not trained, though the untranscribed part may have the same speakers. That part is the other
  talk. Its texts are program-made by whisper-base, whose errors the second pass may share.
- `fluent-orders`, `fluent-calls`, `fluent-ja`: real fluent speech. The orders are also put into
  kitchen noise, and into rooms.
"""
