"""From audio to results. Each stage takes a plain value from the one before it.

    chunks -> `phrases` -> `hearing` -> `turns` -> `decoder`

and in the decoder

    frames -> `searching` -> `nbest` -> `rescoring` -> `verdict` -> `hypotheses`
"""
