import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { startRelay } from '../executors/relay.js';

const onOpenClaw = (name, prompt, more = {}) => ({
  name,
  executor: 'openclaw',
  executor_config: { agent: 'triage' },
  prompt_template: prompt,
  ...more,
});
const graphs = {
  name: 'graphs',
  executor: 'gateway',
  executor_config: { agent: 'metrics' },
  prompt_template: 'Graphs?',
};
const pipelines = {
  mixed: {
    trigger: { match: { alertname: 'DiskFull' } },
    steps: [{ parallel: { name: 'evidence', steps: [onOpenClaw('notes', 'Notes on {{ labels.service }}?'), graphs] } }],
  },
  hurried: { trigger: { match: { alertname: 'Slow' } }, steps: [onOpenClaw('hurry', 'Why?', { timeout_seconds: 5 })] },
};

/** An alert's whole way through the built server to an OpenClaw gateway, which `backEnd()` gives. */
export function servedCases(backEnd) {
  describe('behind the built server', () => {
    let openclaw, relay, gateway, tocsin;
    beforeEach(async () => {
      openclaw = backEnd();
      relay = await startRelay(openclaw.url);
      gateway = await startGateway({ answer: () => ({ confidence: 0.8, summary: 'writes are failing' }) });
      const executors = { openclaw: { url: relay.url, token: openclaw.token }, gateway: { url: gateway.url } };
      tocsin = await startTocsin({ config: { executors, server: { shutdown_grace_seconds: 0 } }, pipelines });
    });
    afterEach(async () => {
      await tocsin?.close();
      await Promise.all([relay.close(), gateway.close()]);
    });
    const raise = async (alertname) =>
      (await tocsin.send(group(alertname, [firing({ alertname, service: 'db' })])))[0].run_id;
    const diskFull = { confidence: 0.9, summary: 'disk full' };

    test('a parallel group mixes both gateways, and the record shows the tool call', async () => {
      openclaw.answer = async (call) => {
        await call.tool('read', { path: 'note.txt' }, 'disk 98%');
        return diskFull;
      };
      const run = await tocsin.ended(await raise('DiskFull'));
      const step = (name) => run.steps.find((record) => record.step === name);
      expect(run.status).toBe('completed');
      expect(step('evidence').confidence).toBe(0.8);
      expect(step('graphs').output.summary).toBe('writes are failing');
      expect(step('notes')).toMatchObject({
        output: diskFull,
        usage: { input_tokens: 200, output_tokens: 40 },
        tool_calls: [{ name: 'read', input: { path: 'note.txt' }, result: 'disk 98%' }],
      });
      expect(openclaw.calls[0].message).toContain('Notes on db?');
    });

    test("a step's timeout aborts the model call", async () => {
      openclaw.answer = (call) => call.hold();
      const run = await tocsin.ended(await raise('Slow'));
      expect(run).toMatchObject({ status: 'failed', steps: [{ error: expect.stringContaining('timed out') }] });
      await until('the model call to be cancelled', () => openclaw.calls[0].cancelled);
      expect(relay.requestsFor('chat.abort')).toHaveLength(1);
    });

    test.each(['SIGKILL', 'SIGTERM'])(
      'after %s and a restart in mid-turn, the model was asked only once',
      async (signal) => {
        openclaw.answer = (call) => call.hold();
        const runId = await raise('DiskFull');
        const turn = await until('the model to be asked', () => openclaw.calls[0]);
        await tocsin.kill(signal);
        expect(relay.requestsFor('chat.abort')).toEqual([]);
        await tocsin.start();
        await until('tocsin to wait for the turn', () => relay.requestsFor('agent.wait').length > 0);
        turn.release(diskFull);

        const run = await tocsin.ended(runId);
        expect(run.status).toBe('completed');
        expect(run.steps.find(({ step }) => step === 'notes').output).toMatchObject(diskFull);
        expect(openclaw.calls).toHaveLength(1);
        expect(new Set(relay.requestsFor('connect').map(({ params }) => params.device.id)).size).toBe(1);
      },
    );
  });
}
