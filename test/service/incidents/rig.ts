import { afterEach } from '@jest/globals';
import { payload } from '../../support/alerts.js';
import { startService } from '../../support/app.js';

export const MINUTE = 60_000;
export const a = { alertname: 'Down', service: 'a' };
export const b = { alertname: 'Down', service: 'b' };
export const pipeline = (trigger, more = {}) => ({
  trigger,
  steps: [
    {
      name: 'look',
      executor: 'gateway',
      executor_config: { agent: 'x' },
      prompt_template: '{{ labels.service }} of {{ alerts | length }}',
    },
  ],
  ...more,
});

export let tocsin;
export let asked;
/** While this is a list, calls wait in it. */
let held;

export async function start({ pipelines = { any: pipeline({}) }, ...options } = {}) {
  [asked, held] = [[], null];
  const gateway = async ({ prompt }) => {
    asked.push(prompt);
    if (held) await new Promise((resolve) => held.push(resolve));
    return { confidence: 0.9, summary: 'fine' };
  };
  tocsin = await startService({ pipelines, executors: { gateway }, ...options });
}
export function holdCalls() {
  held = [];
}
export function letGo() {
  const waiting = held ?? [];
  held = null;
  for (const resolve of waiting) resolve();
}
afterEach(() => (letGo(), tocsin.close()));

export const decisions = async (body) => (await tocsin.send(body)).map(({ decision }) => decision);
export const play = async (...names) => {
  const all = [];
  for (const name of names) all.push(...(await decisions(payload(name))));
  return all;
};
export const incident = (id) => tocsin.get(`/api/incidents/${id}`);
export const statuses = async (id) =>
  Object.fromEntries(
    (await incident(id)).alerts.map((alert) => [alert.labels.service ?? alert.labels.instance, alert.status]),
  );
export const told = async (id, pattern) => (await incident(id)).messages.filter(({ text }) => pattern.test(text));
export async function openAndFinish(body) {
  const [receipt] = await tocsin.send(body);
  await tocsin.ended(receipt.run_id);
  return receipt;
}
export const runCount = (id, count) =>
  tocsin.eventually(
    `${count} ended runs`,
    async () => (await incident(id)).runs.filter((run) => run.finished_at).length === count,
  );
