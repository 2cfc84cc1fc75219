from pathlib import Path

import numpy as np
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
    from recognizer.acoustic.folder import load_model
    from recognizer.errors import ModelError

    try:
        for name in ("en", "ja"):
            load_model(name).scorer.score(np.zeros(1600, np.float32))
    except ModelError:
        pytest.skip("needs the default models' encoder, which can't be downloaded")
