from cline_tasks import write_task
from common import *


def write(home, sessions, turns, subagents):
    tasks = f"{home}/.vscode-mock/global-storage/tasks"
    entries = [{"id": new_id(), "workspace": project(number)} for number in range(sessions)]
    entries += [{**entries[0], "id": new_id(), "parentTaskId": entries[0]["id"]} for _ in range(subagents)]
    for entry in entries:
        write_task(f"{tasks}/{entry['id']}", 2 if "parentTaskId" in entry else turns)
        put(f"{tasks}/{entry['id']}/history_item.json", compact(entry))
    put(f"{tasks}/_index.json", compact({"version": 1, "entries": entries}))
