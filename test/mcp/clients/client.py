"""Usage: client.py PLAN. Makes the plan's calls with the official SDK, and prints what it got as JSON."""
import asyncio
import json
import sys

import jsonschema
from mcp import Client, StdioServerParameters


async def main(plan):
    async with Client(StdioServerParameters(**plan["server"]), mode=plan["mode"]) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        answers = []
        for name, arguments in plan["calls"]:
            jsonschema.validate(arguments, tools[name].input_schema)
            result = await client.call_tool(name, arguments)
            answers.append({"failed": result.is_error, "text": result.content[0].text})
        print(json.dumps({"version": client.protocol_version, "tools": list(tools), "answers": answers}))


asyncio.run(main(json.loads(sys.argv[1])))
