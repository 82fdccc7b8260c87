"""Deskwire's HTTP API, in the generated classes."""

import os
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from google.protobuf import json_format

from deskwire.v1.api_pb2 import Token, TokenRequest
from deskwire.v1.client_pb2 import Presence, QueryPresence
from deskwire.v1.common_pb2 import Error

URL = os.environ.get("API_URL", "http://127.0.0.1:13890")
KEY = os.environ["API_KEY"]


class Refused(Exception):
    """Deskwire answered with an `Error`."""

    def __init__(self, error: Error):
        super().__init__(f"{error.code}: {error.message}")
        self.error = error


def parse(text, kind):
    # A later release may add fields.
    return json_format.Parse(text, kind(), ignore_unknown_fields=True)


def post(path, request, answer_kind):
    body = json_format.MessageToJson(request, preserving_proto_field_name=True).encode()
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    try:
        with urlopen(Request(URL + path, body, headers), timeout=10) as response:
            return parse(response.read(), answer_kind)
    except HTTPError as response:
        raise Refused(parse(response.read(), Error)) from None


def token(**fields) -> str:
    return post("/v1/tokens", TokenRequest(**fields), Token).token


def presence(uids):
    return post("/v1/presence", QueryPresence(uids=uids), Presence).entries
