"""One form of log line for servers, workers and jobs."""

import logging


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("dmmd_dash").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A page full of pictures always queues requests.
