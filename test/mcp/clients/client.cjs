// Usage: client.cjs PLAN. Makes the plan's calls with an official SDK, and prints what it got as JSON.
const plan = JSON.parse(process.argv[2]);
const isFirstSdk = plan.mode === "sdk-1";
const { Client } = require(isFirstSdk ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = require(
  isFirstSdk ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio",
);

async function main() {
  const client = new Client({ name: "test", version: "1" }, isFirstSdk ? {} : { versionNegotiation: { mode: plan.mode } });
  const transport = new StdioClientTransport(plan.server);
  // The first SDK tells the version only to its transport.
  let version;
  if (isFirstSdk) transport.setProtocolVersion = (agreed) => (version = agreed);
  await client.connect(transport);
  version ??= client.getNegotiatedProtocolVersion();
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const answers = [];
  for (const [name, args] of plan.calls) {
    const result = await client.callTool({ name, arguments: args });
    answers.push({ failed: result.isError, text: result.content[0].text });
  }
  await client.close();
  console.log(JSON.stringify({ version, tools, answers }));
}

main();
