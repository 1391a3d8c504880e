"""What the writers of stores share.

Each other file here has `write(home, sessions, turns, subagents)`. It writes that many sessions of that many turns, and
under the first session that many subagents of two turns. A turn is a prompt and a reply, each of them TEXT, and spends
10 input tokens and 1 output token. A file sets TOKENS or SUBAGENTS to False if its agent has none, and AGENT if that is
not the file's name.
"""
import json, os, random, sqlite3, time, uuid

RANDOM = random.Random(7)
START = 1790000000
TEXT = "Look at the cart total and tell me why it is short. " * 4


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def put(path, content):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


def put_lines(path, records):
    put(path, "".join(compact(record) + "\n" for record in records))


def database(path, schema):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    connection = sqlite3.connect(path)
    connection.executescript("PRAGMA synchronous = OFF;" + schema)
    return connection


def new_id():
    return str(uuid.UUID(int=RANDOM.getrandbits(128), version=4))


def new_hex(digits):
    return "".join(RANDOM.choices("0123456789abcdef", k=digits))


def iso_time(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(START + seconds))


def project(number):
    return f"/src/p{number % 20}"
