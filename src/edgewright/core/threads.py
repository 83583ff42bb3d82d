"""How many threads the linear algebra may use."""

import functools
from contextlib import AbstractContextManager, nullcontext

from threadpoolctl import ThreadpoolController

# numpy and scipy each bring a BLAS, and the idle threads of one spin against the other's. That can slow a small fit
# tenfold, and threads begin to pay only at about this size.
_FEWEST_NODES = 800


def threads_for(n_nodes: int) -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = nullcontext() if n_nodes >= _FEWEST_NODES else _blas().limit(limits=1)
    return limit


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
