import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { startProvider } from '../support/provider.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

// Neither these nor their files' names look like credentials.
const [OLD, NEW] = ['correct-horse-battery', 'purple-monkey-dishwasher'];
const alert = (alertname) => group(alertname, [firing({ alertname })]);

async function startApproving() {
  const ops = await use(startTarget(({ headers }) => ({ body: { echo: headers['x-ops'] } })));
  const request = {
    method: 'POST',
    url: '${file:address}/{{ labels.alertname }}',
    headers: { 'x-ops': '${file:ops}' },
  };
  const steps = [
    { name: 'ask', executor: 'human', prompt_template: 'Go?' },
    {
      name: 'act',
      executor: 'http',
      executor_config: { ...request, json: { note: '{{ labels.note | default("") }}' } },
    },
  ];
  const files = { 'config/ops': `\uFEFF${OLD}\r\n`, 'config/address': `${ops.url}\n` };
  const tocsin = await use(startTocsin({ pipelines: { p: { trigger: {}, steps } }, files }));
  /** Fires an alert, and approves after `meanwhile`. */
  const approve = async (body, meanwhile) => {
    const [{ id, run_id }] = await tocsin.send(body);
    const [approval] = await tocsin.pendingApprovals();
    meanwhile();
    await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
    return { run: await tocsin.ended(run_id), incident: await tocsin.get(`/api/incidents/${id}`) };
  };
  return { ops, tocsin, approve };
}

test('a secret that is rotated while an approval waits is sent, and neither value is ever shown', async () => {
  const { ops, tocsin, approve } = await startApproving();
  const body = group('g', [firing({ alertname: 'A', note: '${file:ops}' })]);
  const seen = await approve(body, () => tocsin.site.write('config/ops', `${NEW}\n`));
  expect(seen.run.status).toBe('completed');
  // An alert's text names no file.
  expect(ops.requests).toMatchObject([{ headers: { 'x-ops': NEW }, body: '{"note":"${file:ops}"}' }]);
  expect(JSON.stringify(seen) + tocsin.output()).not.toMatch(new RegExp(`${OLD}|${NEW}`));
});

test('an address that changed, or a file that has gone, sends nothing', async () => {
  const { ops, tocsin, approve } = await startApproving();
  const other = await use(startTarget());
  const moved = await approve(alert('A'), () => tocsin.site.write('config/address', other.url));
  expect(moved.run.status).toBe('escalated');
  const gone = await approve(alert('B'), () => rmSync(join(tocsin.site.dir, 'config/ops')));
  expect(gone.run.ended_by.reason).toMatch(/the file .*config\/ops does not exist/);
  expect([ops.requests, other.requests]).toEqual([[], []]);
});

test("a provider's key, a gateway's token and a webhook's address are read again without a restart", async () => {
  const provider = await use(startProvider(undefined, { key: NEW }));
  const gateway = await use(startGateway({ token: NEW }));
  const pager = await use(startTarget());
  const config = {
    providers: { main: { type: 'anthropic', base_url: provider.url, api_key: '${file:a}' } },
    agents: { triage: { model: 'main/some-model' } },
    executors: { gateway: { url: gateway.url, token: '${file:a}' } },
    notifications: { complete: { channel: 'webhook', config: { url: `${pager.url}/\${file:a}` } } },
  };
  const steps = ['agent', 'gateway'].map((executor) => ({
    name: executor,
    executor,
    executor_config: { agent: 'triage' },
    prompt_template: 'Why?',
  }));
  const tocsin = await use(
    startTocsin({ config, pipelines: { p: { trigger: {}, steps } }, files: { 'config/a': OLD } }),
  );
  tocsin.site.write('config/a', NEW);
  const [{ run_id }] = await tocsin.send(alert('A'));
  expect(await tocsin.ended(run_id)).toMatchObject({ status: 'completed' });
  expect(await until('the page', () => pager.requests[0])).toMatchObject({ url: `/${NEW}` });
});

test('the headers of an MCP server and of Prometheus are read again too, in mid-session', async () => {
  const mcp = await use(
    startTarget(({ method, headers, body }) => {
      if (method !== 'POST') return { status: 405 };
      const { id, method: asked, params } = JSON.parse(body);
      const serverInfo = { name: 'logs', version: '1' };
      const result = {
        initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
        'tools/list': {
          tools: [{ name: 'tail', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }],
        },
        'tools/call': { content: [{ type: 'text', text: `hello ${headers['x-ops']}` }] },
      }[asked];
      return result ? { body: { jsonrpc: '2.0', id, result } } : { status: 202 };
    }),
  );
  const data = { resultType: 'vector', result: [{ metric: {}, value: [1, '1'] }] };
  const prometheus = await use(startTarget(() => ({ body: { status: 'success', data } })));
  const at = ({ url }) => ({ url, headers: { 'x-ops': '${file:a}' } });
  const config = { mcp_servers: { logs: at(mcp) }, sources: { prometheus: at(prometheus) } };
  const steps = [
    { name: 'tail', executor: 'tool', executor_config: { tool: 'logs/tail' } },
    { name: 'up', executor: 'tool', executor_config: { tool: 'prometheus/query', input: { query: 'up' } } },
  ];
  const tocsin = await use(
    startTocsin({ config, pipelines: { p: { trigger: {}, steps } }, files: { 'config/a': OLD } }),
  );
  for (const secret of [OLD, NEW]) {
    tocsin.site.write('config/a', secret);
    const [{ run_id }] = await tocsin.send(alert(secret === OLD ? 'A' : 'B'));
    const run = await tocsin.ended(run_id);
    expect(run.status).toBe('completed');
    expect([mcp, prometheus].map(({ requests }) => requests.at(-1).headers['x-ops'])).toEqual([secret, secret]);
    expect(JSON.stringify(run)).toContain('hello [redacted]');
  }
  expect(mcp.requests.filter(({ body }) => body.includes('"initialize"'))).toHaveLength(1);
});
