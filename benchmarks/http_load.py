"""A load generator for loopback that is light enough not to be what it measures."""

import re
import selectors
import socket
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

_LENGTH = re.compile(rb"content-length: (\d+)")


def request(path: str, headers: Mapping[str, str] = {}, body: bytes | None = None) -> bytes:
    lines = [f"{'GET' if body is None else 'POST'} {path} HTTP/1.1", "Host: 127.0.0.1"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    lines += [] if body is None else [f"Content-Length: {len(body)}"]
    return "\r\n".join([*lines, "", ""]).encode() + (body or b"")


def upload(path: str, token: str, run: bytes) -> bytes:
    head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="run.csv"\r\n\r\n'
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "multipart/form-data; boundary=cut"}
    return request(path, headers, head + run + b"\r\n--cut--\r\n")


@dataclass
class _Reply:
    head: bytes = b""
    missing: int = field(default=-1)


def per_second(
    port: int, requests: Iterator[bytes], status: int, seconds: float, connections: int = 8
) -> float:
    """Send requests for a while, or until they run out. Any other status than the one given is an error."""
    selector, done, start = selectors.DefaultSelector(), 0, time.perf_counter()

    def send(connection: socket.socket | None) -> None:
        message = next(requests, None) if time.perf_counter() - start < seconds else None
        if message is None:
            if connection:
                connection.close()
            return
        connection = connection or socket.create_connection(("127.0.0.1", port), timeout=60)
        connection.sendall(message)
        selector.register(connection, selectors.EVENT_READ, (connection, _Reply()))

    for _ in range(connections):
        send(None)
    while selector.get_map():
        ready = selector.select(60)
        if not ready:
            raise TimeoutError("The server stopped answering.")
        for key, _events in ready:
            connection, reply = key.data
            if not (piece := connection.recv(1 << 20)):
                raise ConnectionError("The server closed the connection.")
            if reply.missing >= 0:
                reply.missing -= len(piece)
            else:
                head, ended, body = (reply.head + piece).partition(b"\r\n\r\n")
                reply.head = head.lower()
                if ended and (length := _LENGTH.search(reply.head)):
                    if int(head[9:12]) != status:
                        raise RuntimeError(f"Expected {status}, got {head[9:12].decode()}: {body[:300]!r}")
                    reply.missing = int(length[1]) - len(body)
            if reply.missing == 0:
                done += 1
                selector.unregister(connection)
                if closing := b"connection: close" in reply.head:
                    connection.close()
                send(None if closing else connection)
    return done / (time.perf_counter() - start)
