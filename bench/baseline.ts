// The limit for this stack: the benchmark's workload, hard-coded. Each alert is stored before its 202, and each
// answer before the next call. Usage: baseline.js DATABASE GATEWAY_URL
import { once } from 'node:events';
import { DatabaseSync } from '@photostructure/sqlite';
import express from 'express';
import WebSocket from 'ws';

const [file, gatewayUrl] = process.argv.slice(2);
const db = new DatabaseSync(file);
db.exec('pragma journal_mode = wal; pragma synchronous = full; create table facts (run integer, fact text)');
const insert = db.prepare('insert into facts values (?, ?)');

let batch = [];
function commit() {
  const writes = batch;
  batch = [];
  db.exec('begin');
  for (const { run, fact } of writes) insert.run(run, fact);
  db.exec('commit');
  for (const { resolve } of writes) resolve();
}
const store = (run, fact) => new Promise((resolve) => batch.push({ run, fact, resolve }) === 1 && setImmediate(commit));

const idle = [];
async function dial() {
  const socket = new WebSocket(gatewayUrl, { perMessageDeflate: false });
  await once(socket, 'message');
  socket.send(JSON.stringify({ type: 'req', id: 'c', method: 'connect', params: { auth: { token: 'bench-token' } } }));
  await once(socket, 'message');
  return socket.on('message', (data) => {
    const { payload } = JSON.parse(data);
    if (payload.status === 'ok') socket.answered(payload.result.payloads[0].text);
  });
}
async function ask(run, agentId, message) {
  const socket = idle.pop() ?? (await dial());
  const params = { agentId, sessionKey: `agent:${agentId}:${run}`, message };
  socket.send(JSON.stringify({ type: 'req', id: '1', method: 'agent', params }));
  const text = await new Promise((resolve) => (socket.answered = resolve));
  idle.push(socket);
  await store(run, text);
  return JSON.parse(text);
}

const queue = [];
let [runs, running] = [0, 0];
async function work() {
  for (running++; queue.length > 0;) {
    const { run, summary } = queue.shift();
    const { services } = await ask(run, 'list', `Which services does this touch? ${summary}`);
    await Promise.all(['deploys', 'metrics', 'logs'].map((agent) => ask(run, agent, `Check ${summary}`)));
    const found = await Promise.all(services.map((service) => ask(run, 'triage', `Triage ${service}: ${summary}`)));
    await ask(run, 'decide', `Decide: ${found.map((answer) => answer.summary).join('\n')}`);
  }
  running--;
}

const app = express().get('/readyz', (_request, response) => response.json({}));
app.post('/webhook', express.json(), async ({ body }, response) => {
  const run = ++runs;
  await store(run, JSON.stringify(body));
  response.status(202).json({ run });
  if (body.receiver === 'repeats') return;
  queue.push({ run, summary: body.alerts[0].annotations.summary });
  if (running < 64) void work();
});
const server = app.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
