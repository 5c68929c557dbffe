import os

# Workers and their kernels share the cores, and BLAS threads that spin would slow them all.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
