"""A mock of GWOSC's API on loopback, with simulated strain in the layout of O4's files.

Its paths, parameters and pagination follow the source of the gwosc client. As a script, it serves
the real event list from a directory of recorded responses, and prints its URL:

python tests/gwosc_server.py RESPONSE_DIRECTORY STRAIN_DIRECTORY
"""

import csv
import json
import math
import sys
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader
from gwosc_files import write_gwosc

GWOSC_URL = "https://gwosc.org"
RUNS = [
    {"name": "O1", "gps_start": 1126051217, "gps_end": 1137254417, "detectors": ["H1", "L1"]},
    {
        "name": "O3a",
        "gps_start": 1238166018,
        "gps_end": 1253977218,
        "detectors": ["H1", "L1", "V1"],
    },
    {
        "name": "O3b",
        "gps_start": 1256655618,
        "gps_end": 1269363618,
        "detectors": ["H1", "L1", "V1"],
    },
    {"name": "O4a", "gps_start": 1368195220, "gps_end": 1389456018, "detectors": ["H1", "L1"]},
]
# The query parameter that filters on each key of a file's record.
_QUERY_NAME_BY_KEY = {
    "detector": "detector",
    "sample_rate_kHz": "sample-rate",
    "duration": "duration",
    "file_format": "file-format",
}


def create_event_record(name, gps, detectors=("H1", "L1"), **parameters):
    """Return an entry of the API's event list, with the best-fit values `parameters`."""
    return {
        "name": name,
        "shortName": f"{name}-v1",
        "gps": gps,
        "version": 1,
        "catalog": "mock",
        "detectors": list(detectors),
        "default_parameters": [{"name": key, "best": x} for key, x in parameters.items()],
    }


def read_real_events(response_directory):
    """Return the event list in `response_directory`, with the masses from its CSV table."""
    (listing,), (table,) = (
        response_directory.glob(f"apiv2_event-versions*.{x}") for x in ("json", "csv")
    )
    with table.open() as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    events = json.loads(listing.read_text())["results"]
    for event in events:
        row, keys = rows.get(event["name"], {}), ("chirp_mass_source", "redshift")
        event["default_parameters"] = [
            {"name": k, "best": float(row[k])} for k in keys if row.get(k)
        ]
    return events


@cache
def simulate_strain(gps):
    """Return a minute of strain by detector, with a merger at the time `gps` and a glitch."""
    tree = {
        "trigger_time": gps,
        "detectors": {name: {"strain": "simulated"} for name in ("H1", "L1", "V1")},
        "segment": {"duration": 8, "sample_rate": 4096},
        "injection": {"mass_1": 36, "mass_2": 29, "ra": 1.2, "dec": 0.5, "network_snr": 20},
        "simulation": {
            "seed": round(gps),
            "glitches": [{"detector": "H1", "offset": -0.4, "frequency": 60, "q": 5, "snr": 25}],
        },
    }
    return InputReader(Path()).prepare_inputs(Config.model_validate(tree)).strains


class MockGwoscServer(ThreadingHTTPServer):
    """Serves `events`, and generates their strain files in `strain_directory`.

    Attributes:
        event_files: By event version, the records of the files in that event's own release.
        faults: Each download consumes one: "truncated", "truncated_without_length", "html_page"
            or an HTTP status.
    """

    def __init__(self, events, strain_directory, event_files=None, page_size=20):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.events, self.event_files, self.page_size = events, event_files or {}, page_size
        self.strain_directory, self.faults, self.requested_paths = strain_directory, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._write_lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def downloads(self):
        return [path.rpartition("/")[2] for path in self.requested_paths if path.endswith(".hdf5")]

    def get_results(self, parts, query):
        match parts:
            case ["event-versions"]:
                return self.events
            case ["runs"]:
                return RUNS
            case ["runs", run, "strain-files"]:
                return list(self._list_run_files(run, query))
            case ["event-versions", event, "strain-files"]:
                filters = {key: query[name] for key, name in _QUERY_NAME_BY_KEY.items()}
                return [
                    file
                    for file in self.event_files.get(event, [])
                    if all(str(file[key]).lower() == x.lower() for key, x in filters.items())
                ]
            case ["timelines", flag, "segments"]:
                start, stop = int(query["start"]), int(query["stop"])
                return [{"start": start, "stop": stop}] * bool(
                    self._find_events(flag[:2], start, stop)
                )

    def get_strain_file(self, name):
        _, tag, start, _ = name.split("-")
        detector, span = tag[:2], (int(start), int(start) + 4096)
        with self._write_lock:
            if not (path := self.strain_directory / name).exists():
                strain = simulate_strain(self._find_events(detector, *span)[0]["gps"])[detector]
                part = strain.crop(strain.get_index(span[0]), strain.get_index(span[1]))
                write_gwosc(path, part.values, round(part.start), 4096, detector, file_span=span)
        return path.read_bytes()

    def _find_events(self, detector, start, stop):
        return [
            event
            for event in self.events
            if detector in event["detectors"] and start - 30 < event["gps"] < stop + 30
        ]

    def _list_run_files(self, run, query):
        detector, first_start = query["detector"], int(query["start"]) // 4096 * 4096
        for start in range(first_start, int(query["stop"]) + 1, 4096):
            if query["sample-rate"] == "4" and self._find_events(detector, start, start + 4096):
                name = f"{detector[0]}-{detector}_GWOSC_{run}_4KHZ_R1-{start}-4096.hdf5"
                base_url = f"{GWOSC_URL}/archive/data/{run}_4KHZ_R1/{start >> 20 << 20}"
                yield {"gps_start": start, "detector": detector, "hdf5_url": f"{base_url}/{name}"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        server.requested_paths.append(self.path)
        if url.path.endswith(".hdf5"):
            return self._send_file(server.get_strain_file(url.path.rpartition("/")[2]))
        query = dict(parse_qsl(url.query))
        results = server.get_results(url.path.split("/")[3:], query)
        if results is None:
            return self.send_error(404)
        page, page_size = int(query.get("page", 1)), server.page_size
        page_count = max(1, math.ceil(len(results) / page_size))
        next_url = f"{GWOSC_URL}{url.path}?{urlencode(query | {'page': page + 1})}"
        response = {
            "next": next_url if page < page_count else None,
            "num_pages": page_count,
            "results": results[(page - 1) * page_size : page * page_size],
        }
        # No response may direct a client to another host.
        body = json.dumps(response).replace(GWOSC_URL, server.url).encode()
        return self._send_body(body, len(body))

    def _send_file(self, body):
        match self.server.faults.pop(0) if self.server.faults else None:
            case None:
                self._send_body(body, len(body))
            case "truncated":
                self._send_body(body[: len(body) // 2], len(body))
            case "truncated_without_length":
                self._send_body(body[: len(body) // 2], None)
            case "html_page":
                self._send_body(b"<html>Down for maintenance</html>", None)
            case status:
                self.send_error(status)

    def _send_body(self, body, length):
        self.send_response(200)
        if length:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    mock_server = MockGwoscServer(read_real_events(Path(sys.argv[1])), Path(sys.argv[2]))
    print(mock_server.url, flush=True)
    mock_server.serve_forever()
