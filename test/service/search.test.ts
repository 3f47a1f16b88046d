import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { matchesAll, parseMatchers } from '../../src/alerts/matchers.js';
import { updateIndex } from '../../src/incidents/search/indexer.js';
import { indexing } from '../../src/incidents/search/schedule.js';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { OPERATOR_TOKEN } from '../support/client.js';
import { signIn } from '../support/console.js';

const step = { name: 'look', executor: 'gateway', executor_config: { agent: 'a' }, prompt_template: '{{ summary }}' };
const triage = { trigger: { match: { alertname: 'Slow' } }, steps: [step] };

let service;
let finding;

beforeEach(async () => {
  finding = 'The connection pool is exhausted';
  const gateway = () => ({ confidence: 0.9, summary: finding });
  service = await startService({ config: { retention_days: 1 }, pipelines: { triage }, executors: { gateway } });
});

afterEach(() => service.close());

const index = () => updateIndex(service.app.service, new AbortController().signal);
const count = async (from) => (await service.app.service.store.execute(`select 1 from ${from}`, [])).rows.length;
const find = async (list, query) => (await service.all(list, new URLSearchParams(query))).map(({ id }) => id);
const send = async (key, ...alerts) => (await service.send(group(key, alerts)))[0];

async function beforeAndAfterIndexing(check) {
  expect(await count('incidents where unindexed > 0')).toBeGreaterThan(0);
  await check();
  await index();
  expect(await count('incidents where unindexed > 0')).toBe(0);
  await check();
}

test('text, matchers and severity find what a plain reading of every alert finds', async () => {
  const texts = ['100% full', 'a_b', 'say "no"', 'back\\slash^', 'nul\0here', 'Größe ΟΔΟΣ', 'plain'];
  const groups = Array.from({ length: 30 }, (_, n) =>
    Array.from({ length: n === 4 ? 300 : 1 + (n % 3) }, (_, replica) => {
      const labels = { alertname: 'Down', pod: `pod-${n}-${replica}`, severity: (n + replica) % 5 ? 'minor' : 'page' };
      const env = [{}, { env: 'prod' }, { env: 'dev' }, { env: texts[n % 7] }][(n + replica) % 4];
      return firing({ ...labels, ...env }, { annotations: { description: texts[(n + 2 * replica) % 7] } });
    }),
  );
  const ids = [];
  for (const [n, alerts] of groups.entries()) ids.push((await send(`g${n}`, ...alerts)).id);
  const fitting = (fits) => ids.filter((_, n) => fits(groups[n])).reverse();
  const said = (alerts) =>
    alerts.flatMap(({ labels, annotations }) => [...Object.values(labels), annotations.description]).join(' ');

  await beforeAndAfterIndexing(async () => {
    for (const q of ['pod-4-299', 'POD-1', '%', '_', 'k\\s', 'h^', '\0', 'größe', 'οδος', 'dev plain', 'absent']) {
      const has = (alerts) => q.split(' ').every((word) => said(alerts).toUpperCase().includes(word.toUpperCase()));
      expect([q, await find('incidents', { q })]).toEqual([q, fitting(has)]);
    }
    const matchers = ['env="prod"', 'env=""', 'env!=""', 'env!="prod"', 'env=~"dev|prod"', 'env=~"|dev"', 'no!="x"'];
    matchers.push('env!~".*d.*"', 'env="100% full"', 'env="dev",pod=~".*-0"', 'env!="dev",severity!="minor"', 'no="x"');
    for (const matcher of matchers) {
      const fits = (alerts) => alerts.some(({ labels }) => matchesAll(parseMatchers(matcher), labels));
      expect([matcher, await find('incidents', { matcher })]).toEqual([matcher, fitting(fits)]);
    }
    const isCritical = (alerts) => alerts.some(({ labels }) => labels.severity === 'page');
    expect(await find('incidents', { severity: 'critical' })).toEqual(fitting(isCritical));
  });
});

test('text and severity are taken as people type them, and matchers without a comma are refused', async () => {
  const labels = { alertname: 'Down', service: 'Cart-7', env: 'prod', severity: 'page' };
  const { id } = await send('a', firing(labels, { annotations: { summary: 'it answers code=503' } }));
  await send('b', firing({ alertname: 'Down', service: 'mail', env: 'nonprod', caller: 'cart-7' }));

  await beforeAndAfterIndexing(async () => {
    for (const q of [
      'service=cart-7',
      'service="Cart-7", env="prod"',
      'env=prod',
      'code=503',
      "'it answers'",
      'answ*',
    ]) {
      expect([q, await find('incidents', { q })]).toEqual([q, [id]]);
    }
    for (const severity of ['Critical', 'P1']) expect(await find('incidents', { severity })).toEqual([id]);
  });
  await expect(find('incidents', { severity: 'dire' })).rejects.toThrow('400');
  for (const matcher of ['service=Cart-7 env=prod', 'service = Cart-7 env = prod'])
    await expect(find('incidents', { matcher })).rejects.toThrow('put a comma');
  await expect(find('incidents', { matcher: `pod=~${'.{1000}'.repeat(6)}` })).rejects.toThrow('5000 parts');
  expect(await find('incidents', { matcher: 'service = Cart-7, env =~ prod, note != "a b=c"' })).toEqual([id]);
});

test('pages run on through several segments, and through incidents that have changed since', async () => {
  const ids = [];
  for (let n = 0; n < 6; n++) {
    ids.unshift((await send(`g${n}`, firing({ alertname: 'Down', pod: `pod-${n}` }))).id);
    await index();
    if (n % 2) await service.app.service.store.execute('update search_segments set slots = 1024', []);
  }
  await send('g3', resolved({ alertname: 'Down', pod: 'pod-3' }));
  expect(await count('search_segments')).toBe(3);
  await beforeAndAfterIndexing(async () => {
    const pages = [];
    for (let cursor = ''; cursor !== null;) {
      const { items, next } = await service.get(`/api/incidents?q=down&limit=2&cursor=${cursor}`);
      pages.push(items.map(({ id }) => id));
      cursor = next;
    }
    expect(pages).toEqual([ids.slice(0, 2), ids.slice(2, 4), ids.slice(4)]);
    expect(await find('incidents', { q: 'down', status: 'resolved' })).toEqual([ids[2]]);
  });
});

test('a run is found by its own finding, its alerts and its time, until retention removes it from the index', async () => {
  const cart = { alertname: 'Slow', service: 'cart' };
  const { id, run_id: first } = await send('g', firing(cart));
  await service.ended(first);
  await index();
  await service.clock.advance(7_200_000);
  finding = 'A bad deploy';
  const second = (await service.post(`/api/incidents/${id}/rerun`)).body.id;
  await service.ended(second);
  await send('g', firing(cart, { annotations: { description: 'p99 is 12 s' } }));

  await beforeAndAfterIndexing(async () => {
    expect(await find('runs', { q: 'pool cart' })).toEqual([first]);
    expect(await find('runs', { q: 'pool deploy' })).toEqual([]);
    expect(await find('incidents', { q: 'pool deploy p99' })).toEqual([id]);
    expect(await find('runs', { matcher: 'service="cart"', status: 'completed' })).toEqual([second, first]);
    expect(await find('runs', { q: 'cart', pipeline: 'other' })).toEqual([]);
    expect(await find('runs', { since: '1h' })).toEqual([second]);
    expect(await find('runs', { until: new Date(service.clock.now() - 60_000).toISOString() })).toEqual([first]);
  });
  await send('g', resolved(cart));
  await service.eventually('the index to empty', async () => (await count('search_shards')) === 0, 6 * 3_600_000);
  expect(await count('search_places')).toBe(0);
});

test('an id finds its incident or run, beside the other filters, and any other id is a word', async () => {
  const uid = '0b6f3c52-7d1e-4a59-9c3b-2f8e6a41d7c0';
  const { id, run_id: first } = await send('a', firing({ alertname: 'Slow', service: 'cart' }));
  const other = await send('b', firing({ alertname: 'Down', uid }));
  await service.ended(first);
  const second = (await service.post(`/api/incidents/${id}/rerun`)).body.id;
  await service.ended(second);

  await beforeAndAfterIndexing(async () => {
    for (const q of [id, ` "${id.toUpperCase()}" `, `cart ${id}`, first])
      expect([q, await find('incidents', { q })]).toEqual([q, [id]]);
    expect(await find('runs', { q: id })).toEqual([second, first]);
    expect(await find('runs', { q: first })).toEqual([first]);
    expect(await find('incidents', { q: id, status: 'resolved' })).toEqual([]);
    expect(await find('incidents', { q: `${id} mail` })).toEqual([]);
    expect(await find('incidents', { q: uid })).toEqual([other.id]);
  });
});

test('a secret is not found, even one that became known after it was indexed', async () => {
  const later = 'later-s3cret-0123456789';
  const { id } = await send('g', firing({ alertname: 'Leak', known: OPERATOR_TOKEN, later }));
  await index();
  expect(await find('incidents', { q: 's3cret' })).toEqual([id]);
  service.app.service.masker.add(later);
  for (const query of [
    { q: 'operator-tok' },
    { q: 's3cret' },
    { matcher: 'known=~"t.*"' },
    { matcher: 'later=~"l.*"' },
  ]) {
    expect(await find('incidents', query)).toEqual([]);
  }
  expect(await find('incidents', { q: 'leak' })).toEqual([id]);
});

test('indexing waits while the server is busy, and then catches up', async () => {
  await Promise.all(Array.from({ length: 100 }, (_, n) => send(`g${n}`, firing({ alertname: 'Down', pod: `p${n}` }))));
  const busyShares = [0.95, 0.1];
  const task = indexing(service.app.service, () => busyShares.shift(), new AbortController().signal);
  await task();
  expect(await count('incidents where unindexed > 0')).toBe(100);
  await task();
  expect(await count('incidents where unindexed > 0')).toBe(0);
});

test('a mistake in a search is named', async () => {
  for (const [query, cause] of [
    ['matcher=env', 'matcher: a matcher is a label'],
    ['matcher=a=~"(?=x)"', 'not an RE2'],
    ['since=2026-02-31', 'since: must be a time'],
    ['since=1h&until=2h', 'before since'],
    [`q=${'x'.repeat(1001)}`, 'the limit is 1000'],
  ]) {
    await expect(service.get(`/api/runs?${query}`)).rejects.toThrow(new RegExp(`400.*${cause}`));
  }
});

test('the console searches, keeps what was typed, and still lists a removed pipeline without leading to it', async () => {
  const { id, run_id } = await send('g', firing({ alertname: 'Slow', service: 'cart' }, { annotations: {} }));
  await service.ended(run_id);
  const page = await signIn(service.app.url);
  expect(await page('/runs?q=pool')).toMatch(new RegExp(`value="pool".*${run_id}.*>cart<`));
  expect(await page('/runs?q=zebra')).toContain('No runs match.');
  expect(await page('/incidents?matcher=oops')).toMatch(/value="oops".*a matcher is a label/);
  expect(await page(`/runs/${run_id}`)).toContain('Re-run');

  rmSync(join(service.site.dir, 'pipelines/triage.yaml'));
  await service.post('/api/reload');
  expect(await page('/runs')).toContain('<option value="triage"');
  for (const path of [`/runs/${run_id}`, `/incidents/${id}`]) {
    expect(await page(path)).toContain('triage (removed)');
    expect(await page(path)).not.toMatch(/Re-run|pipelines\/triage/);
  }
});
