import fcntl
import gc
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import settings

# As in a job. Boosting's threads would fight the other test processes for the cores.
os.environ["OMP_NUM_THREADS"] = "1"
# Otherwise the collector walks the libraries' objects again and again.
gc.set_threshold(50_000)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    # The slow files go first, so that no test process is left to finish alone.
    items.sort(key=lambda item: item.path.parent.name not in ("workflow", "report"))


@pytest.fixture(autouse=True)
def download_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CAWNB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server():
    """A loopback server. `answers` maps a path to its replies.

    A reply is bytes, a status, "cut", or a function that answers the request itself.
    """
    answers, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            queue = answers.get(self.path, [404])
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
            if callable(answer):
                answer(self)
                return
            if isinstance(answer, int):
                self.send_error(answer)
                return
            self.send_response(200)
            self.send_header("Content-Length", "9999" if answer == "cut" else str(len(answer)))
            self.end_headers()
            self.wfile.write(b"a,b\n1," if answer == "cut" else answer)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(
            url=f"http://127.0.0.1:{running.server_port}", answers=answers, asked=asked
        )
        running.shutdown()


@pytest.fixture(scope="session")
def paper_run(tmp_path_factory, worker_id):
    """The default run's version and what it printed. The workers share one."""
    # Here, so that NumPy is loaded only after the limit on threads is set.
    from project import snakemake

    shared = tmp_path_factory.getbasetemp()
    folder = (shared if worker_id == "master" else shared.parent) / "paper"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "printed").exists():
            printed = snakemake(folder, "--config", "output=results", config=None)
            (folder / "printed").write_text(printed, encoding="utf-8")
    return folder / "results/latest", (folder / "printed").read_text(encoding="utf-8")
