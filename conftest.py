import os

# Workers and their kernels share the cores, and BLAS threads that spin would slow them all.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

# Long files go first, so that the workers end together. One builds the book while the others grade.
ORDER = ("tests/browser/test_book.py", "tests/classroom", "tests", "notebooks", "solutions", "")


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would go by the number of tests in a file


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [item.nodeid.startswith(start) for start in ORDER].index(True))
