from common import *
from pi import entries


def put_log(path, session, turns, folder):
    put_lines(path, [{"type": "title", "v": 1, "title": "", "pad": " " * 200}, *entries(session, turns, folder)])


def write(home, sessions, turns, subagents):
    for number in range(sessions):
        session = new_id()
        name = f"{home}/.omp/agent/sessions/-src-p{number % 20}/2026-09-21T04-29-30-398Z_{session}"
        put_log(f"{name}.jsonl", session, turns, project(number))
        for child in range(subagents if number == 0 else 0):
            put_log(f"{name}/Task{child}.jsonl", new_id(), 2, project(number))
