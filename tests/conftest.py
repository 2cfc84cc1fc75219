from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, where there is one."""
    if not DATA.is_dir():
        pytest.skip("needs the recordings in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def encoder():
    """Stands for the default models' encoder, which is downloaded once."""
    from recognizer.acoustic.encoder import WHISPER_BASE
    from recognizer.errors import ModelError

    try:
        WHISPER_BASE.load()
    except ModelError:
        pytest.skip(f"needs the encoder {WHISPER_BASE.repository}, which can't be downloaded")
