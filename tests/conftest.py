"""Settings that make the tests quicker, and change no result."""

import gc
import os

for threads in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(threads, "1")  # the workers already fill the cores
gc.set_threshold(100_000)


def pytest_collection_finish():
    """Spare the garbage collector from walking every imported module, again and again."""
    gc.freeze()
