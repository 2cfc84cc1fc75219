"""The errors that bad input raises. Each message names the input and the cause."""


class RecognizerError(Exception):
    """The root of every error that is the input's fault and not the program's."""


class AudioError(RecognizerError):
    """A recording can't be read or used."""


class GrammarError(RecognizerError):
    """A rule file can't be read or compiled."""


class ScriptError(GrammarError):
    """A grammar's script failed on a sentence."""


class PronunciationError(RecognizerError):
    """A dictionary can't be read, or a word has no usable pronunciation."""


class ModelError(RecognizerError):
    """An acoustic model can't be found, read or trained."""


class ManifestError(RecognizerError):
    """A manifest can't be read, or lacks what the job needs."""
