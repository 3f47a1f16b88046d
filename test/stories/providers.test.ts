import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { createSite } from '../support/site.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const KEY = 'madeupkey0123456789';
const TYPES = ['anthropic', 'openai', 'google', 'azure', 'bedrock', 'openai_compatible'];
const OPS = {
  command: process.execPath,
  args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log', '--awkward'],
};
// No AWS library may look beyond what a test gives it.
const NO_AWS = {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
};

const looksOnce = ({ results, tools }) =>
  results.length || !tools.length ? answer() : useTool(tools[0], { text: 'a line of the log\n', times: 1000 });
const urlFor = (type, { url }) => (type === 'openai_compatible' ? url : url.replace('/v1', ''));
const stepOf = (agent) => ({
  name: agent,
  executor: 'agent',
  executor_config: { agent },
  prompt_template: 'Why? '.repeat(4000),
});
const eachType = (make) => Object.fromEntries(TYPES.map((type) => [type, make(type)]));
const doctor = async (site, env) => {
  const { stdout } = await runCommand(['doctor', '--ask-models'], { cwd: site.dir, env: { ...NO_AWS, ...env } });
  return stdout;
};

test('every provider type makes a round trip with a tool, with its key rotated, and its cached tokens are shown', async () => {
  const provider = await use(startProvider(looksOnce, { key: KEY, caches: true }));
  const config = {
    providers: eachType((type) => ({ type, base_url: urlFor(type, provider), api_key: '${file:key}' })),
    agents: eachType((type) => ({ model: `${type}/some-model`, instructions: 'Be brief.', tools: ['ops/logs'] })),
    mcp_servers: { ops: OPS },
  };
  const pipelines = { all: { trigger: { match: { alertname: 'Down' } }, steps: TYPES.map(stepOf) } };
  const tocsin = await use(
    startTocsin({ config, pipelines, files: { 'config/key': 'the-key-before\n' }, env: NO_AWS }),
  );
  tocsin.site.write('config/key', `${KEY}\n`);

  const [{ run_id }] = await tocsin.send(group('g', [firing({ alertname: 'Down' })]));
  const run = await tocsin.ended(run_id);
  expect(provider.refused).toEqual([]);
  expect(run.steps).toMatchObject(
    TYPES.map((type) => ({
      status: 'completed',
      model: `${type}/some-model`,
      tool_calls: [{ name: 'ops/logs', is_error: false }],
      usage: { cache_read_tokens: expect.any(Number) },
    })),
  );
  const read = provider.bills.reduce((sum, bill) => sum + bill.read, 0);
  expect(run.usage.cache_read_tokens).toBe(read);
  const metrics = await (await fetch(`${tocsin.url}/metrics`)).text();
  expect(metrics).toContain(`model="google/some-model",operation="read"} ${run.steps[2].usage.cache_read_tokens}\n`);
});

test('doctor tries a tool on each model, and keeps what a header holds secret', async () => {
  const provider = await use(
    startProvider((request) => {
      const { model, results, tools, headers } = request;
      if (model === 'echoes') return { status: 401, message: `no such tenant: ${headers['x-tenant']}` };
      if (model === 'forgets' && results.length) return { status: 400, message: 'a signature is missing' };
      return model === 'talks' && tools.length ? { text: 'I would call it.' } : looksOnce(request);
    }),
  );
  const headers = { 'X-Tenant': 'sre-4f9a-lets-you-in' };
  const config = {
    providers: eachType((type) => ({ type, base_url: urlFor(type, provider), api_key: KEY, headers })),
    agents: {
      ...eachType((type) => ({ model: `${type}/some-model` })),
      echoes: { model: 'openai/echoes' },
      forgets: { model: 'google/forgets', tools: ['ops/logs'] },
      talks: { model: 'openai_compatible/talks' },
      llama: { model: 'bedrock/meta.llama' },
    },
    mcp_servers: { ops: OPS },
  };
  const said = await doctor(await use(createSite({ config })));
  for (const type of TYPES) expect(said).toContain(`model ${type}/some-model: it calls a tool and answers\n`);
  expect(said).toMatch(/failed +model openai\/echoes: .*no such tenant: \[redacted\]/);
  expect(said).toMatch(/failed +model google\/forgets: it answers, but not with a tool: .*a signature is missing/);
  expect(said).toMatch(/warning +model openai_compatible\/talks: .*did not call the tool/);
  expect(said).toMatch(/ok +model bedrock\/meta.llama: .*not marked for caching/);
});

test("Bedrock is signed for with the config's keys or with a pod's role, and says so if it has neither", async () => {
  const provider = await use(startProvider(looksOnce));
  const assumed = [];
  const sts = createServer(async (request, response) => {
    assumed.push(Object.fromEntries(new URLSearchParams(await text(request))));
    response.end(`<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
      <AccessKeyId>ASIAROLE</AccessKeyId><SecretAccessKey>made-up</SecretAccessKey><SessionToken>of-the-role</SessionToken>
      <Expiration>2100-01-01T00:00:00Z</Expiration>
    </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`);
  });
  await once(sts.listen(0, '127.0.0.1'), 'listening');
  await use({ close: () => sts.close().closeAllConnections() });
  const bedrock = { type: 'bedrock', region: 'eu-west-1', base_url: urlFor('bedrock', provider) };
  const profile = 'arn:aws:bedrock:eu-west-1:111122223333:application-inference-profile/abc';
  const config = {
    providers: { role: bedrock, keys: { ...bedrock, access_key_id: 'AKIAKEYS', secret_access_key: KEY } },
    agents: { role: { model: `role/${profile}` }, keys: { model: 'keys/eu.anthropic.claude-x' } },
  };
  const site = await use(createSite({ config, files: { token: 'the-pods-token' } }));

  await doctor(site, {
    AWS_ROLE_ARN: 'arn:aws:iam::111122223333:role/tocsin',
    AWS_WEB_IDENTITY_TOKEN_FILE: `${site.dir}/token`,
    AWS_ENDPOINT_URL_STS: `http://127.0.0.1:${sts.address().port}`,
  });
  expect(assumed).toMatchObject([{ Action: 'AssumeRoleWithWebIdentity', WebIdentityToken: 'the-pods-token' }]);
  const signed = provider.requests.map(({ key, model, headers }) => [key, model, headers['x-amz-security-token']]);
  const [byKeys, byRole] = [
    ['AKIAKEYS', 'eu.anthropic.claude-x', undefined],
    ['ASIAROLE', profile, 'of-the-role'],
  ];
  expect(signed.sort()).toEqual([byKeys, byKeys, byRole, byRole]);
  for (const { headers } of provider.requests)
    expect(headers.authorization).toContain('/eu-west-1/bedrock/aws4_request');

  expect(await doctor(site)).toMatch(/failed +model role\/.*without AWS credentials \(give tocsin a role/);
});
