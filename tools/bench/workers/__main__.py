"""Answers the requests of bench.remote, on standard input and output."""

import importlib
import os
import pickle
import sys
import textwrap
from pathlib import Path

from bench.problem import Problem


def serve(module: str) -> None:
    # Whatever an engine prints must stay out of the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    engine = None
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, *arguments = pickle.load(sys.stdin.buffer)
        error = answer = None
        try:
            if method == "load":
                path, inputs, expected, threads, options = arguments
                worker = importlib.import_module(f"bench.workers.{module}").Worker
                engine = worker(Problem(Path(path), inputs, expected), threads, **options)
            else:
                answer = getattr(engine, method)(*arguments)
        except Exception as failure:
            error = textwrap.shorten(str(failure) or repr(failure), 200)
        pickle.dump((error, answer), answers)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
