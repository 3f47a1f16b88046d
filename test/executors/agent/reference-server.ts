import { describe, expect, test } from '@jest/globals';
import { useTool } from '../../support/provider.js';
import { until } from '../../support/until.js';
import { inTurn, referenceOverHttp, referenceOverStdio, startAgent } from './rig.js';

describe("the protocol's reference server", () => {
  test("over stdio it gets its own env and none of tocsin's, and only text is passed on", async () => {
    const { ask } = await startAgent({
      agent: { tools: ['ref/get-env', 'ref/get-tiny-image'] },
      mcp_servers: { ref: { ...referenceOverStdio, env: { CLUSTER: 'prod' } } },
      script: inTurn(useTool('ref__get-env'), useTool('ref__get-tiny-image')),
    });
    const [env, image] = (await ask()).toolCalls;
    const { CLUSTER, ...inherited } = JSON.parse(env.result);
    expect(CLUSTER).toBe('prod');
    expect(
      Object.keys(inherited).filter((name) => !/^(HOME|LOGNAME|PATH|SHELL|TERM|USER|__CF_.*)$/.test(name)),
    ).toEqual([]);
    expect(image.result).toContain('[image/png left out');
  });

  test('over HTTP a restart between two tools goes unnoticed, and one under a write is an unknown outcome', async () => {
    let server = await referenceOverHttp();
    const model = inTurn(useTool('ref__get-sum', { a: 1, b: 2 }), useTool('ref__get-sum', { a: 3, b: 4 }));
    const { ask, fail, provider } = await startAgent({
      agent: { tools: ['ref/get-sum'], write_tools: ['ref/trigger-long-running-operation'] },
      mcp_servers: { ref: { url: server.url } },
      script: async (request) => {
        if (request.results.length === 1) server = await server.kill().then(() => referenceOverHttp(server.port));
        return model(request);
      },
    });
    expect((await ask()).toolCalls.map(({ result }) => result)).toEqual([
      'The sum of 1 and 2 is 3.',
      'The sum of 3 and 4 is 7.',
    ]);

    provider.script = () => {
      server.printed = '';
      return useTool('ref__trigger-long-running-operation', { duration: 60 });
    };
    const failing = fail({ sideEffect: true, mayWrite: true });
    await until('the write to arrive', () => provider.requests.length === 4 && server.printed.includes('POST'));
    await server.kill();
    expect(await failing).toMatchObject({ message: expect.stringMatching(/unknown/), failure: { notSent: false } });
    expect(await fail()).toMatchObject({
      message: expect.stringMatching(/MCP server ref could not be started.*ECONNREFUSED/),
      failure: { isRetryable: true, notSent: true },
    });
  });
});
