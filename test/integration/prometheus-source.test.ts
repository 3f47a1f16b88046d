// The built command asks a real Prometheus, which holds the last hour of several small systems.
import { beforeAll, describe, expect, jest, test } from '@jest/globals';
import { launchChromium } from '../console/browser.js';
import { firing, group } from '../support/alerts.js';
import { OPERATOR_TOKEN } from '../support/client.js';
import { startPrometheus } from '../support/prometheus.js';
import { startSlack } from '../support/slack.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';
import { BEGAN, HISTORY, NOW } from './prometheus/history.js';

jest.setTimeout(60_000);

const iso = (seconds) => new Date(seconds * 1000).toISOString();
const RECOVERY = `
trigger: { match: { alertname: Check } }
steps:
  - name: recovered
    executor: tool
    executor_config:
      tool: prometheus/query
      input: { query: 'error_ratio{service="{{ labels.service }}"}' }
      expect: response.max < 0.05
`;

const STRICT = {
  trigger: { match: { alertname: 'Strict' } },
  // Its many cards must not hold up those with graphs.
  slack: { channel: '#checks' },
  steps: ['evidence', 'check'].map((name) => ({
    name,
    executor: 'tool',
    executor_config: {
      tool: 'prometheus/query',
      input: { query: '{{ labels.query }}', range: '30m', at: iso(NOW) },
      ...(name === 'check' && { expect: 'response.max < 0.05' }),
    },
  })),
};

let slack, tocsin;

beforeAll(async () => {
  const prometheus = await use(startPrometheus({ history: HISTORY }));
  slack = await use(startSlack());
  const config = {
    slack: slack.config,
    sources: { prometheus: { url: prometheus.url } },
    redact: { labels: ['user'] },
  };
  tocsin = await use(startTocsin({ config, pipelines: { recovery: RECOVERY, strict: STRICT } }));
});

const command = (...args) => runCommand([...args, '--config', tocsin.site.configFile], { cwd: tocsin.site.dir });
const ask = (name, input, ...flags) =>
  command('tool', `prometheus/${name}`, '--input', JSON.stringify(input), ...flags);

async function tool(name, input) {
  const { code, stdout, stderr } = await ask(name, input, '--json');
  expect([code, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

describe('query and metrics', () => {
  test('a range is summed up, with its peak', async () => {
    const { stdout } = await ask('query', { query: 'error_ratio{service="cart"}', range: '1h', at: iso(NOW) });
    expect(stdout).toMatch(/is 0\.42, and ranged from 0\.01 to 0\.42 over 1h[^]*UTC \d\d:\d\d 0\.01, /);
  });

  test('many series are counted, and the highest and the lowest shown', async () => {
    const { count, min, max, series } = await tool('query', { query: 'queue_depth', at: iso(NOW) });
    expect([count, min, max, series.length, series.at(-1).value]).toEqual([1200, 0, 9000, 20, 0]);
  });

  test.each([
    ['query', { query: 'sum(' }, 'parse error'],
    ['query', { query: 'up', range: '8d' }, 'at most 7d'],
    ['query', { query: 'queue_depth[1h]' }, 'ask for fewer series'],
    ['changes', { selector: 'rate(up[5m])', by: 'job', at: iso(BEGAN) }, 'one series selector'],
    ['changes', { selector: 'up', by: 'job', at: 'yesterday' }, 'RFC 3339'],
  ])('%s refuses %j', async (name, input, why) => {
    const { code, stderr } = await ask(name, input);
    expect([code > 0, stderr]).toEqual([true, expect.stringContaining(why)]);
  });

  test('metrics finds a metric by words of its name, and gives its labels', async () => {
    expect(await tool('metrics', { search: 'Ratio error' })).toMatchObject({
      metrics: ['error_ratio'],
      labels: { service: expect.arrayContaining(['cart', 'search']), user: ['[redacted]'] },
    });
  });

  test('doctor reaches it', async () => {
    expect((await command('doctor')).stdout).toMatch(/prometheus.*answers queries/);
  });

  test.each([
    ['search', 'completed'],
    ['cart', 'escalated'],
    ['unscraped', 'escalated'],
  ])('a recovery check of %s ends %s', async (service, status) => {
    const [{ run_id }] = await tocsin.send(group(service, [firing({ alertname: 'Check', service })]));
    expect((await tocsin.ended(run_id)).status).toBe(status);
  });

  async function check(query) {
    const [{ run_id }] = await tocsin.send(group(query, [firing({ alertname: 'Strict', query })]));
    return tocsin.ended(run_id);
  }

  test.each([
    ['lag{story="stalled"}', 'has had no new sample since'],
    ['sum(rate(lag{story="stalled"}[5m]))', 'has had no new sample since'],
    ['lag{story="late"}', 'less than half of the range'],
    ['lag{story="patchy"}', 'less than half of the range'],
    ['lag{story="halved", service!="none"}', 'service=db'],
  ])('%s meets no expect, and keeps its figures as evidence', async (query, why) => {
    const { status, steps } = await check(query);
    expect([status, steps[1].output.inconclusive]).toEqual(['escalated', expect.stringContaining(why)]);
    expect(steps[0].output.max).toBeLessThan(0.05);
  });

  test.each([
    'lag{story="steady"}',
    'lag{story="slow"}',
    'lag{story="rollout"}',
    'lag{story="rare"}',
    'topk(1, lag{story="halved"})',
    'lag{story="halved"} > 0',
    'last_over_time(lag{story="stalled"}[10m])',
    'lag{story="stalled"} offset 5m',
    'story:errors:rate5m{story="failing"} * 0 / story:calls:rate5m{story="failing"} offset 5m',
    'lag{story="steady"} or lag{story="absent"}',
    'min({__name__=~"lag|lead", story="steady"})',
  ])('%s meets its expect', async (query) => expect((await check(query)).status).toBe('completed'));

  const calls = (matchers, by = '') => `sum ${by} (rate(calls_total{${matchers}}[1m]))`;
  const ratio = (story, errors = 'code=~"5.."', by = '') =>
    `${calls(`${errors}, story="${story}"`, by)} / ${calls(`story="${story}"`, by)}`;
  const over = (metric, story) => `sum(rate(${metric}{story="${story}"}[1m])) / ${calls(`story="${story}"`)}`;
  const recorded = (story) => `story:errors:rate5m{story="${story}"} / story:calls:rate5m{story="${story}"}`;
  const [errors, all] = ['story="mended", code="500"', 'story="mended"'];
  const quantile = (story) => `histogram_quantile(0.99, sum by (le) (rate(wait_bucket{story="${story}"}[1m])))`;

  test.each([
    [ratio('mended'), 'completed'],
    [`100 * ${ratio('mended', 'code="500"', 'by (story)')}`, 'completed'],
    [`(${ratio('mended')}) * 100 # percent`, 'completed'],
    [`${ratio('dead')} or ${ratio('mended')}`, 'completed'],
    [`${calls('story="mended", code="500"')} or vector(0)`, 'completed'],
    [`${quantile('mended')} or vector(0)`, 'completed'],
    [`${calls(errors)} * 100 / ${calls(all)}`, 'completed'],
    [`(${calls(errors, 'by (story)')}) / ${calls('story = "mended"')} by (story)`, 'completed'],
    [`${calls(errors)} / clamp_min(${calls(all)}, 1)`, 'completed'],
    [`${calls(errors)} / (${calls(all)} > 0)`, 'completed'],
    [`${calls(errors)} / ${calls(`${all}, code!~"4.."`)}`, 'completed'],
    [`${calls(errors, 'by (story, code)')} / ignoring (code) group_left ${calls(all, 'by (story)')}`, 'completed'],
    [over('call_errors_total', 'mended'), 'completed'],
    [recorded('mended'), 'completed'],
    [ratio('pushed'), 'completed'],
    [ratio('quiet', 'code="500"', 'by (path)'), 'completed'],
    [`label_replace(${ratio('quiet', 'code="500"', 'by (path)')}, "service", "$1", "path", "(.*)")`, 'escalated'],
    [`${calls('story="failing", code="500"', 'by (code)')} / ${calls('story="failing"')}`, 'escalated'],
    [`(1 + ${calls(errors)}) / ${calls(all)}`, 'escalated'],
    [over('call_errors_total', 'failing'), 'escalated'],
    [over('call_errors_total', 'dead'), 'escalated'],
    [over('log_errors_total', 'mended'), 'escalated'],
    [over('cache_hits_total', 'mended'), 'escalated'],
    [recorded('failing'), 'escalated'],
    [recorded('dead'), 'escalated'],
    [ratio('failing'), 'escalated'],
    [ratio('dead'), 'escalated'],
    [ratio('failing', 'status=~"5.."'), 'escalated'],
    [`${calls('story="dead"')} / ${calls('')}`, 'escalated'],
    [`${ratio('dead')} or vector(0)`, 'escalated'],
    [`${ratio('misspelled')} or vector(0)`, 'escalated'],
    [`(${calls('story="dead", code="500"')} or vector(0)) / sum(rate(calls_total{story="dead"}[15m]))`, 'escalated'],
    [`${quantile('dead')} or vector(0)`, 'escalated'],
  ])('errors that end are told from a service that ends: %s is %s', async (query, status) =>
    expect((await check(query)).status).toBe(status),
  );
});

describe('changes', () => {
  const changes = (system, more = {}) =>
    tool('changes', { selector: `{system="${system}"}`, by: 'service', at: iso(BEGAN), until: iso(NOW), ...more });

  test.each([
    ['errors', /^failed share of http_requests_total rose from 0 to 0\.[23]/],
    ['slow', /^mean of request_duration_seconds rose from 0\.0\d+ to 0\.[45]/],
    ['buckets', /^mean of request_duration_seconds rose/],
    ['unnamed-counter', /^rate of cpu_time rose/],
    ['first-failure', /^rate of job_failures_total rose from 0 to/],
    ['disk', /^filesystem_avail_bytes fell/],
    ['rollout', /^memory_bytes rose/],
    ['gone', /^all its series stopped at/],
    ['restart', /^its counters were reset at/],
    ['new', /^its series first appeared at/],
    ['short', /^memory_bytes rose/],
    ['seldom', /^memory_bytes rose/],
    ['long-for', /^memory_bytes rose/],
  ])('names only the one that moved: %s', async (system, moved) => {
    const { suspects } = await changes(system);
    expect(suspects.map(({ name }) => name)).toEqual(['db']);
    expect(suspects[0].moved[0]).toMatch(moved);
  });

  test('sees the fault even when asked just as the alert starts', async () => {
    expect((await changes('errors', { until: iso(BEGAN) })).suspects[0].name).toBe('db');
  });

  test('finds nothing in gaps, regular bursts, an old reset and a harmless rollout', async () => {
    expect(await changes('calm')).toMatchObject({ summary: expect.stringContaining('Nothing moved'), suspects: [] });
  });

  test('puts a callee ahead of the callers that it slows', async () => {
    const calls = [
      ['web', 'api'],
      ['api', 'proxy'],
      ['proxy', 'db'],
    ];
    expect((await changes('chain')).suspects[0].name).toBe('web');
    const { suspects } = await changes('chain', { calls });
    expect(suspects[0].name).toBe('db');
    expect(suspects.find(({ name }) => name === 'api').moved[0]).toContain('perhaps through db');
  });

  test('reads more than one reply holds', async () => {
    const { suspects, inconclusive } = await changes('wide', { by: 'queue' });
    expect([suspects.map(({ name }) => name), inconclusive]).toEqual([['q7'], undefined]);
  });

  test('does not take no data for no change, and redacts its suspects', async () => {
    expect((await changes('none')).inconclusive).toContain('No series fits');
    expect(JSON.stringify(await changes('shop', { by: 'user' }))).toMatch(/^(?!.*ana@).*"name":"\[redacted\]"/);
  });
});

describe('the graph', () => {
  async function fire(labels, query) {
    const generatorURL = `http://prometheus.invalid/graph?${new URLSearchParams({ 'g0.expr': query })}`;
    const alert = firing(labels, { startsAt: iso(BEGAN), generatorURL });
    const [{ id }] = await tocsin.send(group(labels.alertname, [alert]));
    const card = await slack.waitFor(`Firing: ${labels.alertname}`);
    return { id, image: await until('the image', () => card.image) };
  }

  test("is on the card and on the incident's page", async () => {
    const labels = { alertname: 'Errors', system: 'shop', service: 'cart', user: 'ana@example.com' };
    const { id, image } = await fire(labels, 'error_ratio > 9 or (error_ratio > 5 / 100 and on() vector(1))');
    expect(image.alt_text).toMatch(/service=cart.* 0\.01 to 0\.42 in the last hour · threshold > 0\.05/);
    const png = slack.files.get(image.slack_file.id).bytes;
    expect([png.subarray(1, 4).toString(), png.readUInt32BE(16)]).toEqual(['PNG', 1440]);

    const path = `/incidents/${id}/graph.svg`;
    expect((await tocsin.request('GET', path)).status).toBe(401);
    const page = await (await use(launchChromium())).newPage();
    await page.goto(`${tocsin.url}/incidents/${id}`);
    await page.locator('input[type=password]').fill(OPERATOR_TOKEN);
    await page.keyboard.press('Enter');
    await page.waitForFunction(() => document.querySelector('#graph img')?.naturalWidth === 720);
    const svg = await (await page.request.get(tocsin.url + path)).text();
    expect(svg).toMatch(/alert began \d\d:\d\d.*user=\[redacted\].*: 0\.42.*threshold &#62; 0\.05/);
    expect(svg).not.toMatch(/search|example\.com/);
  });

  test('finds its series among more than one reply holds', async () => {
    const { image } = await fire({ alertname: 'Backlog', system: 'wide', queue: 'q7' }, 'queue_depth > 5000');
    expect(image.alt_text).toMatch(/^queue_depth \(queue=q7, system=wide\): .* 9k at/);
  });
});
