"""Running on Ray Data.

This process reads the input, as it does for a local run, and puts it in Ray's object store. A pool of actors maps it
to chunks, which come back in order. So ids, failures, output and resuming are the same as without Ray.
"""

import logging
import os
import pickle
import socket
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import DEFAULT, patch

from hilum.errors import HilumError, require
from hilum.execute.job import Batch, Chunk, Job, uses_trained_models
from hilum.execute.local import usable_cores
from hilum.execute.worker import Worker
from hilum.pipeline import Settings

LOCAL = "local"
LOCAL_STORE_BYTES = 500_000_000
"""Beyond this, a Ray of our own keeps waiting reports on disk."""

_LOOPBACK = (LOCAL, "localhost", "127.0.0.1")
_UNUSED_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")
"""The dashboard's server, the autoscaler and the relay of logs. The last two would add two seconds to a run."""


def run_on_ray(
    job: Job, batches: Iterable[Batch], address: str = LOCAL, workers: int | None = None
) -> Generator[Chunk, None, None]:
    """One chunk for each batch, in order. By default there is an actor for each core, or each GPU if models use one."""
    with connected(address, workers) as ray:
        try:
            trained = uses_trained_models(job.settings)
            # A trained model takes so long over a batch that an actor with several in hand would leave others idle.
            in_hand = 1 if trained else 2
            blocks = [ray.put(block) for block in _blocks(iter(batches), in_hand)]
            if not blocks:
                return
            resources = ray.cluster_resources()
            on_gpu = trained and resources.get("GPU", 0) >= 1
            available = max(1, int(resources.get("GPU" if on_gpu else "CPU", 1)))
            actors = min(workers or available, available, len(blocks))
            results = ray.data.from_arrow_refs(blocks).map_batches(
                _Analyser,
                fn_constructor_args=(Job(_with_full_paths(job.settings), job.form),),
                compute=ray.data.ActorPoolStrategy(size=actors, max_tasks_in_flight_per_actor=in_hand),
                batch_size=None,
                batch_format="pyarrow",
                num_cpus=1,
                num_gpus=int(on_gpu),
            )
            for block in results.iter_batches(batch_size=None, batch_format="pyarrow"):
                for result in _unpacked(block):
                    if isinstance(result, HilumError):
                        raise result
                    yield result
        except ray.exceptions.RayError as error:
            raise HilumError(
                f"Ray stopped with {type(error).__name__}. Check that its nodes are up and have Hilum installed."
            ) from error


@contextmanager
def connected(address: str, cores: int | None = None) -> Iterator[Any]:
    """The `ray` module, connected to `address`. For "local" it is a new Ray that knows no address but 127.0.0.1."""
    _check(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    on_loopback = address.partition(":")[0] in _LOOPBACK
    if on_loopback:
        # On every system, this is what stops Ray from finding its own address by opening a socket towards the internet.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    require("ray.data", "ray")
    import ray

    quiet: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
    with ExitStack() as stack:
        if on_loopback:
            stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        spill = stack.enter_context(tempfile.TemporaryDirectory(prefix="hilum-"))
        stack.callback(ray.shutdown)
        try:
            if address == LOCAL:
                # Even with the dashboard and usage statistics off, Ray's API server asks cloud metadata services
                # where it is running, and so does the search for TPUs. Nothing here needs either.
                with patch.multiple("ray._private.node.Node", **dict.fromkeys(_UNUSED_SERVICES, DEFAULT)):
                    ray.init(
                        LOCAL,
                        num_cpus=cores or usable_cores(),
                        resources={"TPU": 0},
                        include_dashboard=False,
                        object_store_memory=LOCAL_STORE_BYTES,
                        object_spilling_directory=spill,
                        **quiet,
                    )
            else:
                ray.init(address, **quiet)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise HilumError(f"Cannot use Ray at {address}: {error}") from error
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        context.print_on_execution_start = False
        yield ray


def _check(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    if address in (LOCAL, "auto"):
        return
    host, _, port = address.rpartition(":")
    if "://" in host or not host or not port.isdecimal():
        # Ray Data does not work through Ray Client's ray:// addresses.
        raise HilumError("Use --ray local or, on a node of a running cluster, --ray auto or --ray HOST:PORT.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise HilumError(f"No Ray answers at {address}: {error.strerror or 'timed out'}.") from error


class _Analyser:
    """An actor. Ray replaces it if it is lost; its own worker process takes the reports that would kill it for ever."""

    def __init__(self, job: Job) -> None:
        self._worker = Worker(job)

    def __call__(self, block: Any) -> Any:
        try:
            return _packed([self._worker.run(batch) for batch in _unpacked(block)])
        except HilumError as error:
            return _packed([error])


def _blocks(batches: Iterator[Batch], size: int) -> Iterator[Any]:
    while group := list(islice(batches, size)):
        yield _packed(group)


def _packed(items: Iterable[object]) -> Any:
    import pyarrow as pa

    return pa.table({"item": pa.array(map(pickle.dumps, items), pa.large_binary())})


def _unpacked(block: Any) -> Iterator[Any]:
    return map(pickle.loads, block["item"].to_pylist())


def _with_full_paths(settings: Settings) -> Settings:
    """Actors do not start in this process's folder."""

    def full(name: str) -> str:
        return str(Path(name).absolute()) if Path(name).exists() else name

    return Settings(
        settings.tasks, tuple(map(full, settings.models)), settings.vocabulary and full(settings.vocabulary)
    )
