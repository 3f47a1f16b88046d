import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { Network } from '../../src/base/connections.js';
import { systemClock } from '../../src/base/clock.js';
import { silentLog } from '../../src/base/log.js';
import { Masker } from '../../src/base/masker.js';
import { AnswerLost, WorkerStopped } from '../../src/engine/executor.js';
import { createDeviceKey } from '../../src/executors/openclaw/device.js';
import { createOpenClawExecutor } from '../../src/executors/openclaw/index.js';
import { until } from '../support/until.js';
import { failureOf, makeCall } from './contract.js';
import { startRelay } from './relay.js';

export const token = 'test-token-0123456789abcdef';
const storedKey = createDeviceKey();

/** An executor as a newly started tocsin has it: only the device key is kept. */
export function connect(
  url,
  { clock = systemClock, log = silentLog, deviceKey = async () => storedKey, ...config } = {},
) {
  return createOpenClawExecutor(
    { url, token, max_concurrency: 8, ...config },
    { clock, log, masker: new Masker(), network: new Network({}), deviceKey },
  );
}

export const abandoned = () => new WorkerStopped();

/** Run against the stand-in by `npm test` and against the real gateway by `npm run test:integration`. */
export function openClawCases(name, start, moreCases = (_backEnd) => undefined) {
  describe(`OpenClaw: ${name}`, () => {
    const SLOW = 240_000;
    let openclaw, relay, executor;
    beforeAll(async () => {
      openclaw = await start({ token, agents: ['triage'] });
      relay = await startRelay(openclaw.url);
    }, SLOW);
    afterAll(() => Promise.all([relay?.close(), openclaw?.close()]));
    beforeEach(() => {
      openclaw.calls.length = 0;
      openclaw.answer = () => 'disk full';
      relay.isDown = false;
      executor = connect(relay.url);
    });
    afterEach(() => executor?.close());

    const callOf = ({ config = {}, ...rest } = {}) =>
      makeCall({ config: { agent: 'triage', ...config }, timeoutMs: 119_500, ...rest });
    const ask = (overrides) => executor.call(callOf(overrides));
    async function inMidTurn(overrides = {}) {
      openclaw.answer = (call) => call.hold();
      const controller = new AbortController();
      const call = callOf({ signal: controller.signal, ...overrides });
      const outcome = executor.call(call).catch((error) => error);
      const turn = await until('the model to be asked', () => openclaw.calls[0], 60_000);
      openclaw.answer = () => 'asked again';
      return { call, outcome, turn, controller };
    }
    function reattached() {
      const before = relay.requestsFor('agent.wait').length;
      return until('tocsin to wait for the turn', () => relay.requestsFor('agent.wait').length > before);
    }
    async function restartTocsin({ call, outcome, controller }) {
      controller.abort(abandoned());
      await outcome;
      await executor.close();
      executor = connect(relay.url);
      return { ...call, prompt: `${call.prompt} (again)`, resumed: true, signal: new AbortController().signal };
    }

    test(
      'a turn gives its text, model, tokens and tool calls',
      async () => {
        openclaw.answer = async (call) => {
          await call.tool('read', { path: 'note.txt' }, 'disk 98%');
          return 'disk full';
        };
        expect(await ask()).toEqual({
          answer: 'disk full',
          model: 'mock/m1',
          usage: { input_tokens: 200, output_tokens: 40 },
          toolCalls: [{ name: 'read', input: { path: 'note.txt' }, result: 'disk 98%', is_error: false }],
        });
      },
      SLOW,
    );

    test("a step's model, thinking level, session and trace reach the model", async () => {
      const trace = '0af7651916cd43dd8448eb211c80319c';
      const config = { model: 'mock/m2', thinking_level: 'high', session_key: 'Checkout' };
      expect((await ask({ config, traceparent: `00-${trace}-b7ad6b7169203331-01` })).model).toBe('mock/m2');
      const [turn] = openclaw.calls;
      expect(turn).toMatchObject({
        model: 'mock/m2',
        thinkingLevel: 'high',
        traceparent: expect.stringContaining(trace),
      });
      // The real gateway shows the model its session in the message.
      expect(turn.sessionKey ?? turn.message).toContain('agent:triage:checkout');
    });

    test('turns at once get their own answers, and alert text is never a command', async () => {
      openclaw.answer = ({ message }) => /pod-\d/.exec(message)[0];
      const replies = await Promise.all([1, 2, 3].map((pod) => ask({ prompt: `/new pod-${pod}` })));
      expect(replies.map(({ answer }) => answer)).toEqual(['pod-1', 'pod-2', 'pod-3']);
    });

    test('a wrong token names the setting to mend', async () => {
      expect(await executor.probe({ setsModel: true })).toMatchObject({ state: 'up' });
      await executor.close();
      executor = connect(relay.url, { token: 'not-the-token' });
      const error = await failureOf(ask());
      expect(error).toMatchObject({ failure: { isRetryable: false, notSent: true } });
      expect(error.message).toMatch(/token mismatch.*executors\.openclaw\.token/);
    });

    test(
      'pairing says what to run, and admin is asked for only once a step sets a model',
      async () => {
        const proxy = await startRelay(openclaw.url, openclaw.asRemote);
        executor = connect(proxy.url, { deviceKey: async (create) => create() });
        const approve = ({ message }) => openclaw.approve(/run: openclaw devices approve (\S+)$/.exec(message)[1]);
        try {
          const unpaired = await failureOf(ask());
          expect(unpaired.failure).toEqual({ isRetryable: false, notSent: true });
          expect(executor.health()).toMatchObject({ state: 'down', detail: unpaired.message });
          await approve(unpaired);
          await ask();
          expect(proxy.requestsFor('connect').flatMap(({ params }) => params.scopes)).not.toContain('operator.admin');

          const config = { model: 'mock/m2' };
          const upgrade = await failureOf(ask({ config }));
          expect(upgrade.message).toContain('approve more rights');
          await ask();
          await approve(upgrade);
          expect((await ask({ config })).model).toBe('mock/m2');
        } finally {
          await proxy.close();
        }
      },
      SLOW,
    );

    const rejected = () => Promise.reject({ status: 400, message: 'bad request' });
    const cutOff = (call) => ((call.stopReason = 'length'), '{"confidence": 0.9, "summary": "fine"} but');
    test.each([
      ['an unknown agent', { agent: 'ghost' }, undefined, /unknown agent id "ghost"/, false, true],
      ['an unknown model', { model: 'unknown/m' }, undefined, /Unknown model/, false, false],
      ["a provider's 400", {}, rejected, /provider rejected/, false, false],
      ['an empty answer', {}, () => '', /couldn't generate/, true, false],
      ['an answer that was cut off', {}, cutOff, /cut off/, true, false],
    ])('%s is an error', async (_, config, answer, cause, isRetryable, notSent) => {
      openclaw.answer = answer;
      const error = await failureOf(ask({ config }));
      expect(error).toMatchObject({ message: expect.stringMatching(cause), failure: { isRetryable, notSent } });
    });

    test.each([
      ['on its own socket', () => undefined],
      ['from a new socket', () => relay.cut()],
    ])('a timeout aborts the model call %s', async (_, meanwhile) => {
      const { turn, controller, outcome } = await inMidTurn({ config: { session_key: `Abort ${Math.random()}` } });
      meanwhile();
      controller.abort(new Error('timed out'));
      expect((await outcome).failure.notSent).toBe(false);
      await until('the model call to be cancelled', () => turn.cancelled);
    });

    describe.each([
      ['a read', false],
      ['a side effect', true],
    ])('%s that loses its socket', (_, sideEffect) => {
      const long = 'disk full '.repeat(1000).trim();

      test('is followed to its whole answer, and runs once', async () => {
        const { turn, outcome } = await inMidTurn({ sideEffect });
        relay.cut();
        await reattached();
        turn.release(long);
        expect(await outcome).toMatchObject({ answer: long, usage: { input_tokens: 100 } });
        expect(openclaw.calls).toHaveLength(1);
      });

      test('gets the answer that came while the network was down', async () => {
        const { turn, outcome } = await inMidTurn({ sideEffect });
        relay.isDown = true;
        relay.cut();
        await until('the outage', () => executor.health().state === 'down');
        await turn.tool('read', { path: 'note.txt' }, 'disk 98%');
        turn.release('disk full');
        await until('the answer', () => turn.answered);
        relay.isDown = false;
        expect(await outcome).toMatchObject({ answer: 'disk full', toolCalls: [{ name: 'read', result: null }] });
        expect(openclaw.calls).toHaveLength(1);
      });
    });

    test('a turn outlives a restart of tocsin, and the next process picks it up', async () => {
      const first = await inMidTurn();
      const resumed = await restartTocsin(first);
      const outcome = executor.call(resumed);
      await reattached();
      first.turn.release('disk full');
      expect((await outcome).answer).toBe('disk full');
      expect(openclaw.calls).toHaveLength(1);
    });

    test('a turn that may act is picked up too, with the failures of tools that nobody saw', async () => {
      const first = await inMidTurn({ mayAct: true });
      const resumed = await restartTocsin(first);
      const outcome = executor.call(resumed);
      await reattached();
      await first.turn.tool('read', { path: 'missing.txt' }, 'no such file', true);
      first.turn.release('disk full');
      expect(await outcome).toMatchObject({ answer: 'disk full', toolCalls: [{ name: 'read', is_error: true }] });
      expect(openclaw.calls).toHaveLength(1);
    });

    test('one that the gateway does not know is not sent, and the look for it is aborted', async () => {
      openclaw.answer = (call) => call.hold();
      const aborts = relay.requestsFor('chat.abort').length;
      const error = await failureOf(ask({ mayAct: true, resumed: true, prompt: 'Roll back.' }));
      expect(error).toBeInstanceOf(AnswerLost);
      expect(error.message).toContain('forgotten');
      expect(JSON.stringify(relay.requestsFor('agent'))).not.toContain('Roll back.');
      expect(relay.requestsFor('chat.abort')).toHaveLength(aborts + 1);
    });

    test('the next process can also abort it', async () => {
      const first = await inMidTurn();
      const resumed = await restartTocsin(first);
      await failureOf(executor.call({ ...resumed, signal: AbortSignal.abort(new Error('cancelled')) }));
      await until('the model call to be cancelled', () => first.turn.cancelled);
    });

    moreCases(() => openclaw);

    // Last, because the real gateway takes up its cut-off turns again by itself.
    test(
      'when the gateway restarts and forgets, a read is asked again and a side effect never is',
      async () => {
        const finished = callOf();
        await executor.call(finished);
        openclaw.calls.length = 0;
        const remedy = await inMidTurn({ sideEffect: true, config: { session_key: 'remedy' } });
        openclaw.calls.length = 0;
        const read = await inMidTurn();
        await openclaw.restart();

        expect(await remedy.outcome).toMatchObject({
          message: expect.stringMatching(/restarted/),
          failure: { notSent: false },
        });
        expect((await read.outcome).answer).toBe('asked again');
        expect(openclaw.calls.some(({ message }) => message.includes('sent again after an interruption'))).toBe(true);
        expect((await executor.call({ ...finished, resumed: true })).answer).toBe('asked again');
        expect(relay.requestsFor('agent').filter(({ params }) => params.sessionKey.endsWith('remedy'))).toHaveLength(1);
      },
      SLOW,
    );
  });
}
