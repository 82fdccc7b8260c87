"""One connection to Deskwire, as protobuf on TCP."""

import itertools
import select
import socket
import time
from collections import deque

from api import Refused
from deskwire.v1.client_pb2 import ClientFrame, ServerFrame

ANSWER_TIME_S = 15


class Session:
    def __init__(self, address: str):
        host, port = address.rsplit(":", 1)
        self.socket = socket.create_connection((host, int(port)), ANSWER_TIME_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.ids = itertools.count(1)
        self.unasked = deque()
        self.sent_at = time.monotonic()

    def close(self):
        self.socket.close()

    def ask(self, **request) -> ServerFrame:
        """Sends one request, such as `ping={}`, and waits for its reply."""
        frame = ClientFrame(id=next(self.ids), **request)
        self.socket.sendall(frame.ByteSize().to_bytes(4, "big") + frame.SerializeToString())
        self.sent_at = time.monotonic()
        while (reply := self.read_frame()).id != frame.id:
            self.unasked.append(reply)
        if reply.HasField("error"):
            raise Refused(reply.error)
        return reply

    def news(self, ping_interval_s: float):
        """Yields the frames that come unasked. It pings however many come, since only what is sent keeps a session."""
        while True:
            until_ping_s = self.sent_at + ping_interval_s - time.monotonic()
            if until_ping_s <= 0:
                self.ask(ping={})
            elif self.unasked:
                yield self.unasked.popleft()
            elif select.select([self.socket], [], [], until_ping_s)[0]:
                yield self.read_frame()

    def read_frame(self) -> ServerFrame:
        return ServerFrame.FromString(self.read(int.from_bytes(self.read(4), "big")))

    def read(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (more := self.socket.recv(count - len(data))):
                raise ConnectionError("the server closed the connection")
            data += more
        return data
