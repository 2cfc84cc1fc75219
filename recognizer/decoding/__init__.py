"""From audio to results. Each stage takes a plain value from the one before it.

    chunks -> `phrases` -> `hearing` -> `turns` and `division` -> `decoder`

For live audio, `stream` drives those: `windows` scores a phrase that is under way, and `endpoints`
says when a turn is over. In the decoder

    frames -> `searching` -> `nbest` and `spontaneous` -> `rescoring` -> `hypotheses` -> `verdict`

`misfit` and `fit` give the confidence that the last two use. `aligner` times a known text instead.
"""
