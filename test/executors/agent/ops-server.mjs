// The `ops` MCP server over stdio. It notes what it does in the file named by its first argument.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { opsMethods } from './ops-methods.mjs';

const note = (line) => appendFileSync(process.argv[2], `${line}\n`);
const answer = opsMethods(process.argv, note);

note(`started ${process.pid}`);
process.stdout.write('ops server is ready\n');
for await (const line of createInterface({ input: process.stdin })) {
  const reply = answer(JSON.parse(line));
  if (reply) process.stdout.write(`${reply}\n`);
}
