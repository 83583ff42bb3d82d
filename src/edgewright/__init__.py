"""Learn a sparse graph from a table of samples, even when some of them are bad."""

import lazy_loader

# The public names stand in __init__.pyi. Each loads when first used, so that the command starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# It needs an extra, which `from edgewright import *` must not.
__all__.remove("GraphLearner")
