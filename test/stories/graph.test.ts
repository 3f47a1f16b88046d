// The graph on a card, when Prometheus or Slack does not play along. test/integration has it with a real Prometheus.
import { expect, jest, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { SCOPES } from '../support/slack-workspace.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

jest.setTimeout(60_000);
closeAfterEach();

const asked = ({ url }) => new URL(url, 'http://prometheus').searchParams;

function twoSeries(request) {
  const end = Number(asked(request).get('end'));
  const series = (service, user, last) => ({
    metric: { service, user },
    values: [0.01, 0.02, last].map((value, n) => [end - 30 + n * 15, String(value)]),
  });
  const result = [series('search', 'bo@example.com', 0.03), series('cart', 'ana@example.com', 0.42)];
  return { body: { status: 'success', data: { resultType: 'matrix', result } } };
}

async function start({ scopes = SCOPES, config = {}, matchers = [] } = {}) {
  const [prometheus, linked, slack] = await Promise.all(
    [startTarget(twoSeries), startTarget(), startSlack({ scopes })].map(use),
  );
  const sources = { prometheus: { url: prometheus.url, matchers } };
  const tocsin = await use(startTocsin({ config: { slack: slack.socketConfig, sources, ...config } }));
  const alert = (alertname, labels = {}) =>
    firing(
      { alertname, service: 'cart', user: 'ana@example.com', ...labels },
      { startsAt: new Date().toISOString(), generatorURL: `${linked.url}/graph?g0.expr=error_ratio+%3E+0.05&g0.tab=1` },
    );
  const fire = (alertname, labels) => tocsin.send(group(alertname, [alert(alertname, labels)]));
  return { prometheus, linked, slack, tocsin, alert, fire };
}

test('the card goes out while Prometheus hangs, and gets its image afterwards', async () => {
  const { prometheus, linked, slack, fire } = await start();
  const { promise, resolve } = hold();
  prometheus.answer = (request) => promise.then(() => twoSeries(request));
  await fire('Errors');
  const card = await slack.waitFor('Firing: Errors');
  await until('the query', () => prometheus.requests.length > 0);
  await slack.click(card, 'Acknowledge', 'U0ANA');
  await slack.waitFor('Acknowledged by');
  expect(card.image).toBeUndefined();

  resolve();
  const image = await until('the image', () => card.image);
  expect(slack.files.get(image.slack_file.id).bytes.subarray(1, 4).toString()).toBe('PNG');
  expect(image.alt_text).toMatch(/^error_ratio \(service=cart, .* 0\.42 at .* threshold > 0\.05/);
  expect(prometheus.requests.map((request) => asked(request).get('query'))).toEqual(['error_ratio']);
  expect([linked.requests, slack.violations]).toEqual([[], []]);
});

test('without the scope it is a line of text, redacted, and from the Prometheus of that cluster only', async () => {
  const { prometheus, slack, tocsin, fire } = await start({
    scopes: SCOPES.filter((scope) => scope !== 'files:write'),
    config: { redact: { labels: ['user'] } },
    matchers: ['cluster="eu"'],
  });
  await fire('Elsewhere', { cluster: 'us' });
  await slack.waitFor('Firing: Elsewhere');
  await fire('Errors', { cluster: 'eu' });
  const card = await slack.waitFor('threshold &gt; 0.05');
  expect(card.body).toMatch(/Firing: Errors[^]*error_ratio \(service=cart, user=\[redacted\]\): ▁▁█ 0\.42 at/);
  expect(JSON.stringify(slack.calls)).not.toContain('@example.com');
  expect(prometheus.requests).toHaveLength(1);
  expect(tocsin.output()).toContain('lacks the scope files:write');
  expect((await tocsin.get('/api/status')).messaging.slack.status).toBe('ok');
  const { stdout } = await runCommand(['doctor', '--config', tocsin.site.configFile]);
  expect(stdout).toContain('without files:write');
});

test("a relative link gives a graph, which says if the server may not be the alert's cluster's", async () => {
  const config = { redact: { labels: ['user'] } };
  const { prometheus, slack, tocsin, alert } = await start({ scopes: ['chat:write'], config });
  const send = (name, query) =>
    tocsin.send(
      group(name, [{ ...alert(name, { cluster: 'eu' }), generatorURL: `/graph?g0.expr=${encodeURIComponent(query)}` }]),
    );
  const [{ id }] = await send('Private', 'error_ratio{user="ana@example.com"} > 0.05');
  expect(JSON.stringify(await tocsin.get(`/api/incidents/${id}`))).not.toContain('error_ratio');
  await send('Errors', 'error_ratio > 0.05');
  expect((await slack.waitFor('threshold &gt; 0.05')).body).toMatch(/Firing: Errors[^]*not known to be cluster=eu/);
  expect(prometheus.requests).toHaveLength(1);
});

test.each([
  ['files.getUploadURLExternal', 'file_uploads_disabled'],
  ['upload', 500],
  ['files.completeUploadExternal', { retryAfter: 30 }],
])('when %s answers %j, it is a line of text', async (method, fault) => {
  const { slack, fire } = await start();
  slack.fail(method, fault);
  await fire('Errors');
  expect((await slack.waitFor('threshold &gt; 0.05')).image).toBeUndefined();
});

test('an image that Slack has not processed yet costs the card no button, and is offered again', async () => {
  const { slack, fire } = await start();
  slack.isProcessingFiles = true;
  await fire('Errors');
  const card = await slack.waitFor('threshold &gt; 0.05');
  expect(card.buttons).toContain('Acknowledge');
  slack.isProcessingFiles = false;
  await until('the image', () => card.image);
  expect(card.earlier.join()).not.toContain('short form');
  expect(slack.files.size).toBe(1);
});

test('a graph is dropped when a storm has begun meanwhile', async () => {
  const { prometheus, slack, tocsin, fire } = await start();
  const { promise, resolve } = hold();
  prometheus.answer = (request) => promise.then(() => twoSeries(request));
  await fire('First');
  const card = await slack.waitFor('Firing: First');
  await until('the query', () => prometheus.requests.length > 0);
  slack.fail('chat.postMessage', 503, Infinity);
  await Promise.all(Array.from({ length: 40 }, (_, n) => fire(`Storm${n}`)));
  resolve();
  await until('the graph to be dropped', () => tocsin.output().includes('messages are backed up'));
  expect([card.image, card.earlier, slack.files.size]).toEqual([undefined, [], 0]);
});

function hold() {
  let resolve;
  return { promise: new Promise((done) => (resolve = done)), resolve };
}
