"""Linear algebra, pair indexing, weighted moments, threads and the numba kernels. They know nothing of parts."""
