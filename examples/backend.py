"""A shop's backend: it gives its customers tokens, shows who is online, and logs the desk's events.

    POST /token           with the header X-Customer, which stands in for the shop's own login
    GET  /presence?uid=…
    POST /events          the event webhook
"""

import base64
import hashlib
import hmac
import json
import os
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import api
from deskwire.v1.common_pb2 import Status
from deskwire.v1.webhooks_pb2 import MessageEvent, TicketEvent

PORT = int(os.environ.get("PORT", 8000))
SIGNING_KEY = base64.b64decode(os.environ["WEBHOOK_SECRET"].removeprefix("whsec_"))
TOKEN_TTL_MS = 3_600_000
OLDEST_POST_S = 300

# A post may come twice. A real backend keeps these ids in its database, with what it did about them.
handled = set()


def is_genuine(headers, body: bytes) -> bool:
    timestamp = headers.get("webhook-timestamp", "")
    if not timestamp.isdecimal() or abs(time.time() - int(timestamp)) > OLDEST_POST_S:
        return False
    signed = f"{headers.get('webhook-id')}.{timestamp}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(SIGNING_KEY, signed, hashlib.sha256))
    return hmac.compare_digest(expected, headers.get("webhook-signature", "").encode())


def log_event(body: bytes):
    kind = json.loads(body)["type"]
    if kind == "message":
        message = api.parse(body, MessageEvent).data
        # `from` is a keyword in Python.
        print(f"message from {getattr(message, 'from')}: {message.text!r}", flush=True)
    elif kind.startswith("ticket."):
        print(f"{kind} for {api.parse(body, TicketEvent).data.uid}", flush=True)


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.route({"/presence": self.presence})

    def do_POST(self):
        self.route({"/token": self.token, "/events": self.event})

    def token(self):
        uid = self.headers.get("X-Customer", "")
        return 200, {"token": api.token(uid=uid, ttl_ms=TOKEN_TTL_MS, profile={"name": uid.title()})}

    def presence(self):
        uids = parse_qs(urlsplit(self.path).query).get("uid", [])
        return 200, {entry.uid: Status.Name(entry.status) for entry in api.presence(uids)}

    def event(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not is_genuine(self.headers, body):
            return 401, {"error": "the signature is wrong"}
        if self.headers["webhook-id"] not in handled:
            log_event(body)
            handled.add(self.headers["webhook-id"])
        return 200, {}

    def route(self, handlers):
        handler = handlers.get(urlsplit(self.path).path, lambda: (404, {"error": "no such path"}))
        try:
            status, answer = handler()
        except (api.Refused, OSError) as cause:
            status, answer = 502, {"error": str(cause)}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, *_):
        pass


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", PORT), Shop) as server:
        print(f"listening on port {PORT}", flush=True)
        server.serve_forever()
