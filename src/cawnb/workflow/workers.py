"""Run each job in a fork of one process, which has already imported what the jobs need.

So a job starts in milliseconds, yet it is a process of its own: it imports the user's modules
afresh, its memory returns when it ends, and its death harms no other job.
"""

import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from importlib import import_module
from multiprocessing import active_children, get_context
from typing import Any

from cawnb.workflow.code_version import code_hash
from cawnb.workflow.job import JobSpec, run_job

# The packages whose modules, once a job has imported them, are imported for all later jobs.
_SHARED = {"cawnb", "matplotlib", "numpy", "pandas", "pyarrow", "scipy", "sklearn"}
# Training is on one thread, so that no result depends on the number of cores.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Workers:
    """The client of the fork server, which it starts when first needed. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._server: subprocess.Popen | None = None
        self._modules: list[str] = []

    def run(self, spec: JobSpec, watch: Callable[[int], AbstractContextManager]) -> bool:
        """Run a job in a new process, and return whether it succeeded.

        `watch` is given the process's id, and entered while the job runs.
        """
        ours, theirs = socket.socketpair()
        with ours, ours.makefile("rwb") as stream, suppress(EOFError, ConnectionError):
            with self._lock, theirs:
                if self._server is None or self._server.poll() is not None:
                    self._start()
                socket.send_fds(self._requests, [b"."], [theirs.fileno()])
                modules, self._modules = [*self._modules, spec.stage.rpartition(".")[0]], []
            _send(stream, modules)
            _send(stream, spec)
            with watch(pickle.load(stream)):
                has_succeeded, imported = pickle.load(stream)
            with self._lock:
                self._modules += imported
            return has_succeeded
        return False

    def close(self) -> None:
        """End the server and wait for it, so that its jobs' time counts as this process's."""
        if self._server:
            self._requests.close()
            self._server.wait()

    def _start(self) -> None:
        self._requests, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, "1")
        with theirs:
            self._server = subprocess.Popen(command, env=environment, pass_fds=[theirs.fileno()])


def _send(stream: Any, message: Any) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _serve(requests: socket.socket) -> None:
    """Fork for each connection that is passed over `requests`, until its other end is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # As Python advises for a fork server: a job's collections then skip the libraries' objects.
    gc.disable()
    # It is cached for all the jobs, which notice any later edit by its time.
    code_hash()
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as client, client.makefile("rwb") as stream:
            for module in pickle.load(stream):
                # If it fails, the job meets the same error and reports it.
                with suppress(Exception):
                    import_module(module)
            gc.freeze()
            get_context("fork").Process(target=_work, args=(stream, requests)).start()


def _work(stream: Any, requests: socket.socket) -> None:
    requests.close()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.enable()
    before = set(sys.modules)
    spec = pickle.load(stream)
    _send(stream, os.getpid())
    has_succeeded = run_job(spec)
    # A user's classifier may leave joblib's workers idle, and Python would wait for them.
    for process in active_children():
        process.terminate()
    shared = (name for name in sys.modules if name.partition(".")[0] in _SHARED)
    _send(stream, (has_succeeded, [name for name in shared if name not in before]))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _serve(socket.socket(fileno=int(sys.argv[1])))
    for job in active_children():
        job.join()
    # Tearing the libraries down would only keep the run waiting.
    os._exit(0)
