"""One pyomq socket at a time, driven by lines of JSON. Bytes travel as hex."""

import json
import sys

import pyomq

context = pyomq.Context()
socket = None

for line in sys.stdin:
    reply = None
    match json.loads(line):
        case ["keypair", mechanism]:
            reply = [key.hex() for key in getattr(pyomq, f"{mechanism}_keypair")()]
        case ["open", kind, options]:
            socket = context.socket(getattr(pyomq, kind))
            socket.linger = 0
            socket.rcvtimeo = 10_000
            for name, value in options.items():
                setattr(socket, name, bytes.fromhex(value) if isinstance(value, str) else value)
        case ["bind"]:
            socket.bind("tcp://127.0.0.1:0")
            reply = socket.last_endpoint.decode()
        case ["connect", port]:
            socket.connect(f"tcp://127.0.0.1:{port}")
        case ["subscribe", prefix]:
            socket.setsockopt(pyomq.SUBSCRIBE, prefix.encode())
        case ["send", parts]:
            socket.send_multipart([bytes.fromhex(part) for part in parts])
        case ["receive"]:
            reply = [part.hex() for part in socket.recv_multipart()]
        case ["close"]:
            socket.close()
        case request:
            sys.exit(f"unknown request: {request}")
    print(json.dumps(reply), flush=True)
