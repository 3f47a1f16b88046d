import { afterEach, describe, expect, test } from '@jest/globals';
import { silentLog } from '../../src/base/log.js';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { startOpenClaw } from '../support/openclaw.js';
import { until } from '../support/until.js';
import { executorContract, failureOf, makeCall, passTime } from './contract.js';
import { abandoned, connect, openClawCases, token } from './openclaw-cases.js';

openClawCases('the stand-in', startOpenClaw);

executorContract('openclaw', async () => {
  const openclaw = await startOpenClaw({ token });
  const answers = {
    answer: () => 'fine',
    hang: (call) => call.hold(),
    failed: () => Promise.reject({ status: 500, message: 'The AI service is temporarily unavailable.' }),
    dropped: () => openclaw.restart(),
  };
  return {
    executor: connect(openclaw.url),
    config: {},
    async behave(how) {
      if (how === 'unreachable') await openclaw.close();
      else if (how === 'refused') openclaw.agents = [];
      else openclaw.answer = answers[how];
    },
    received: () => openclaw.calls.length,
    cancelled: () => openclaw.calls.filter((call) => call.cancelled).length,
    close: openclaw.close,
  };
});

describe('openclaw', () => {
  let openclaw, executor, clock;
  async function start(options = {}, deps = {}) {
    openclaw = await startOpenClaw({ token, ...options });
    clock = new VirtualClock();
    executor = connect(openclaw.url, { clock, ...deps });
  }
  afterEach(async () => {
    await executor.close();
    await openclaw.close();
  });
  const ask = (overrides) => executor.call(makeCall(overrides));
  const firstTurn = () => until('the turn', () => openclaw.calls[0]);
  const hold = (call) => call.hold();

  test('asks the agent `main` unless the step names one, and never in place of a name that rendered empty', async () => {
    await start();
    await ask();
    await failureOf(ask({ config: { agent: '' } }));
    expect(openclaw.calls.map(({ agent }) => agent)).toEqual(['main']);
  });

  test('makes its key on first use, and a store that is down costs only that call', async () => {
    const keys = [];
    const deviceKey = async (create) =>
      keys.push(create()) === 1 ? Promise.reject(new Error('no database')) : keys[1];
    await start({}, { deviceKey });
    expect(keys).toEqual([]);
    expect(await failureOf(ask())).toMatchObject({
      message: expect.stringMatching(/device key.*no database/),
      failure: { isRetryable: true, notSent: true },
    });
    await Promise.all([ask(), ask(), ask()]);
    expect([keys.length, openclaw.requestsFor('connect').length]).toEqual([2, 1]);
  });

  test('a storm with a wrong token tries it once, and again after a pause', async () => {
    await start({ token: 'another' });
    await Promise.all([{}, {}, {}].map((config) => failureOf(ask({ config }))));
    await failureOf(ask({ config: { model: 'mock/m2' } }));
    expect((await executor.probe()).state).toBe('down');
    expect(openclaw.requestsFor('connect')).toHaveLength(1);
    openclaw.token = token;
    clock.advance(30_000);
    await ask();
  });

  const error = (code, details, more) => ({ error: { code, message: 'no', details, ...more } });
  test.each([
    [{ auth: { scopes: [] } }, /did not grant the scope operator.write/, { isRetryable: false }],
    [
      error('INVALID_REQUEST', { code: 'PROTOCOL_MISMATCH', expectedProtocol: 5 }),
      /protocol 5.*Upgrade tocsin/,
      { isRetryable: false },
    ],
    [
      error('UNAVAILABLE', {}, { retryable: true, retryAfterMs: 500 }),
      /not taking calls/,
      { isRetryable: true, retryAfterMs: 500 },
    ],
  ])('a handshake that ends in %j sends no turn', async (hello, cause, failure) => {
    await start();
    openclaw.hello = hello;
    expect(await failureOf(ask())).toMatchObject({
      message: expect.stringMatching(cause),
      failure: { ...failure, notSent: true },
    });
    expect(openclaw.requestsFor('agent')).toEqual([]);
  });

  test('a prompt that is too large is refused here, so the shared socket lives', async () => {
    await start();
    openclaw.policy.maxPayload = 2000;
    const { message, failure } = await failureOf(ask({ prompt: '日'.repeat(700) }));
    expect([message, failure]).toEqual([expect.stringContaining('2000 bytes'), { isRetryable: false, notSent: true }]);
    expect(openclaw.requestsFor('agent')).toEqual([]);
  });

  test('steps whose names differ only in case get sessions of their own', async () => {
    await start();
    await Promise.all(['run/check', 'run/CHECK'].map((key) => ask({ key })));
    expect(new Set(openclaw.calls.map((call) => call.sessionKey)).size).toBe(2);
  });

  test('when the ticks stop, it re-attaches on a new socket', async () => {
    await start({ answer: hold });
    const reply = ask();
    const turn = await firstTurn();
    for (let beat = 0; beat < 5; beat++) clock.advance(15_000);
    expect(executor.health().detail).toContain('silent for 60 s');
    await until('the re-attach', () => openclaw.requestsFor('agent.wait').length === 1);
    turn.release('disk full');
    expect((await reply).answer).toBe('disk full');
    expect(openclaw.calls).toHaveLength(1);
  });

  test('a side effect finds a stale socket before it is sent', async () => {
    await start();
    await ask();
    for (const socket of openclaw.sockets) socket.removeAllListeners('message').on('message', () => socket.terminate());
    await ask({ sideEffect: true, prompt: 'Roll back.' });
    expect(openclaw.calls[1].message).toMatch(/Roll back\.$/);
  });

  test('a side effect whose result has expired is not run again for it', async () => {
    await start({ answer: (call) => (openclaw.calls.length === 1 ? call.hold() : 'did nothing') });
    const failing = failureOf(ask({ sideEffect: true, prompt: 'Roll back.' }));
    const turn = await firstTurn();
    openclaw.dropSockets();
    await until('the re-attach', () => openclaw.requestsFor('agent.wait').length === 2);
    openclaw.runs.clear();
    turn.release();
    expect(await failing).toMatchObject({ message: expect.stringContaining('forgotten'), failure: { notSent: false } });
    expect(openclaw.requestsFor('agent').filter(({ params }) => params.message.includes('Roll back'))).toHaveLength(1);
  });

  test('a gateway that stays away in mid-turn ends the call, and the lost abort is logged', async () => {
    const warnings = [];
    await start({ answer: hold }, { log: { ...silentLog, warn: (message) => warnings.push(message) } });
    const controller = new AbortController();
    let error;
    void failureOf(ask()).then((failure) => (error = failure));
    const cancelled = failureOf(ask({ signal: controller.signal }));
    await until('both turns', () => openclaw.calls.length === 2);
    await openclaw.close();
    controller.abort(new Error('cancelled'));
    await cancelled;
    await passTime(clock, 'the call to end', () => error, 9000);
    expect(error).toMatchObject({
      message: expect.stringContaining('lost in mid-turn'),
      failure: { isRetryable: true, notSent: false },
    });
    expect(warnings).toContainEqual(expect.stringContaining('could not abort'));
  });

  test('frames that cannot be read end the call with the cause', async () => {
    await start();
    openclaw.requests.push = ({ method }) =>
      method === 'agent' && openclaw.sockets.forEach((socket) => socket.send('<html>'));
    expect((await failureOf(ask())).message).toMatch(/keeps losing the connection.*not usable JSON/);
  });

  test('a rate limit is waited out under a new key, which a restart finds again', async () => {
    await start({ answer: (call) => (openclaw.calls.length === 1 ? Promise.reject({ status: 429 }) : call.hold()) });
    const controller = new AbortController();
    const first = failureOf(ask({ key: 'run/triage/1', signal: controller.signal }));
    await firstTurn();
    await passTime(clock, 'the second try', () => openclaw.calls.length === 2);
    controller.abort(abandoned());
    await first;
    await executor.close();

    executor = connect(openclaw.url, { clock });
    const reply = ask({ key: 'run/triage/1', resumed: true });
    await passTime(clock, 'the re-attach', () => openclaw.requestsFor('agent.wait').length === 1);
    openclaw.calls[1].release('disk full');
    expect((await reply).answer).toBe('disk full');
    expect(openclaw.calls).toHaveLength(2);
  });
});
