"""A joint-sequence model of spelling and sound: n-grams over graphones.

A graphone here is one letter with the none, one or two phonemes that it stands for.
"""
