import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from '@jest/globals';
import { packResult } from '../../src/engine/answers/packed.js';
import { agent, APPROVED, human, sure, World } from './world.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

function heapBytes() {
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

test('a run holds each answer once and its tool results compressed, and still gives all of them', async () => {
  const log = (lines) => Array.from({ length: lines }, (_, n) => `GET /cart/${n} → 503 from the upstream`).join('\n');
  const summary = log(3000);
  const call = { name: 'logs', input: {}, result: log(700), is_error: false };
  const steps = [{ parallel: { name: 'both', steps: [agent('a'), agent('b')] } }, human('ask')];
  async function waiting() {
    // Each result is a text of its own, as it would be from a socket.
    const work = {
      get toolCalls() {
        return Array.from({ length: 6 }, () => structuredClone(call));
      },
    };
    const world = new World(steps, { otherwise: sure(0.9, { summary }), work });
    world.store = async () => {};
    world.start();
    await world.settle();
    // The test's own list would keep each reply alive.
    world.calls = [];
    return world;
  }

  const worlds = [await waiting()];
  const before = heapBytes();
  for (let n = 0; n < 10; n++) worlds.push(await waiting());
  const answersBytes = 10 * 2 * (2 * summary.length);
  expect(heapBytes() - before).toBeLessThan(1.8 * answersBytes);

  worlds[1].decide('ask', APPROVED);
  const { steps: records } = JSON.parse(JSON.stringify(await worlds[1].finish()));
  expect(records.find(({ step }) => step === 'both').output.summary).toBe(`${summary}\n${summary}`);
  expect(records.flatMap(({ tool_calls = [] }) => tool_calls)).toEqual(Array(12).fill(call));
});

test('a result that is held compressed can still be edited', () => {
  const call = packResult({ name: 'logs', input: {}, result: 'line\n'.repeat(1000), is_error: false });
  call.result = call.result.slice(0, 4);
  expect(JSON.parse(JSON.stringify(call)).result).toBe('line');
});
