"""A bot that is the engineer of the default queue. It answers what it knows, and passes the rest on to people."""

import os
import random
import sys
import time
import uuid
from contextlib import closing

import api
from deskwire.v1.common_pb2 import PLATFORM_LINUX
from session import Session

ADDRESS = os.environ.get("SERVICE_CENTER", "127.0.0.1:12888")
UID = "bot"
PEOPLE = "people"
ANSWERS = {
    "hours": "We are open from 9 to 5.",
    "refund": "Refunds reach your card within five days.",
}
PASSING_ERRORS = ("unavailable", "rate_limited")


def answer(session: Session, message):
    def say(text):
        # A message may come twice. With this `client_id`, its answer still goes out once.
        session.ask(send={"to": getattr(message, "from"), "client_id": message.message_id, "text": text})

    text = message.text.lower()
    if known := [reply for word, reply in ANSWERS.items() if word in text]:
        say(" ".join(known))
    elif "thank" in text:
        say("You are welcome.")
        session.ask(close_ticket={"ticket_id": message.ticket_id})
    else:
        say("I will get a colleague.")
        # Before the ack, so that the message goes along with the ticket.
        session.ask(transfer={"ticket_id": message.ticket_id, "queue": PEOPLE, "note": "The bot has no answer"})


def has_moved_on(session: Session, message) -> bool:
    """A transfer takes along the messages that are not acked, also those that are already on their way here."""
    ticket = session.ask(get_user={"uid": getattr(message, "from")}).user.ticket
    return ticket.ticket_id == message.ticket_id and ticket.engineer != UID


def work(session: Session, ping_interval_s: float):
    for frame in session.news(ping_interval_s):
        if frame.HasField("goodbye") and not frame.goodbye.reconnect:
            sys.exit(f"sent away: {frame.goodbye.reason}")
        if frame.HasField("message"):
            try:
                if frame.message.ticket_id and not has_moved_on(session, frame.message):
                    answer(session, frame.message)
            except api.Refused as refusal:
                if refusal.error.code in PASSING_ERRORS:
                    raise
                print(f"no answer to {frame.message.message_id}: {refusal}", flush=True)
            session.ask(ack={"seq": frame.message.seq})


def main():
    token = api.token(uid=UID, engineer=True, queues=[""], profile={"name": "Shop bot"})
    login = {"uid": UID, "token": token, "platform": PLATFORM_LINUX, "instance_id": uuid.uuid4().hex}
    while True:
        # A new session gets again all that was not acked, so reconnecting is the only retry that is needed.
        try:
            with closing(Session(ADDRESS)) as session:
                welcome = session.ask(login=login).welcome
                login["resume"] = True
                print(f"logged in at {welcome.server_id}", flush=True)
                work(session, welcome.heartbeat_timeout_ms / 1000 / 3)
        except (OSError, api.Refused) as cause:
            if isinstance(cause, api.Refused) and cause.error.code not in PASSING_ERRORS:
                sys.exit(str(cause))
            print(f"reconnecting: {cause}", flush=True)
            time.sleep(1 + random.random())


if __name__ == "__main__":
    main()
