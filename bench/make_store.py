"""Usage: make_store.py DIR STORE SESSIONS TURNS SUBAGENTS

Writes one of the stores in stores/ as a home, with a totals.json that says what is in it.
"""
import importlib, json, os, sys

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "stores"))
home, name, *counts = sys.argv[1:]
sessions, turns, subagents = map(int, counts)
store = importlib.import_module(name)
subagents = subagents if getattr(store, "SUBAGENTS", True) else 0
store.write(home, sessions, turns, subagents)
all_turns = sessions * turns + subagents * 2
totals = {"agent": getattr(store, "AGENT", name), "sessions": sessions, "subagents": subagents, "turns": all_turns,
          "output": all_turns if getattr(store, "TOKENS", True) else 0}
with open(os.path.join(home, "totals.json"), "w") as file:
    json.dump(totals, file)
