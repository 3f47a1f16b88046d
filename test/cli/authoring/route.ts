import { Readable } from 'node:stream';
import { afterAll, describe, expect, test } from '@jest/globals';
import { readAlertFile } from '../../../src/alerts/saved-alerts.js';
import { readRelatedOption } from '../../../src/cli/related.js';
import { firing, group, payload } from '../../support/alerts.js';
import { createSite } from '../../support/site.js';
import { runCommand } from '../../support/tocsin.js';

describe('tocsin route', () => {
  const steps = [{ end: { status: 'stopped' } }];
  const request = { url: 'http://ops/', headers: { Authorization: '${file:token}' } };
  const read = { name: 'read', executor: 'http', executor_config: request };
  const site = createSite({
    config: { slack: { bot_token: '${UNSET_TOKEN}' }, ignore: ['alertname = "Watchdog"'] },
    files: { 'config/token': 'k3Jd82hfLq0zXw' },
    pipelines: {
      critical: { trigger: { match: { severity: 'critical' } }, steps: [read] },
      database: { trigger: { match: { severity: 'critical', team: 'db' } }, steps },
    },
  });
  afterAll(site.remove);
  const route = (args, input?) => runCommand(['route', ...args], { cwd: site.dir, input });

  test.concurrent.each([
    [['route', '--alert', 'a.json', '--alert', 'b.json'], 'given twice'],
    [['route', 'a=b', '--config', ''], 'must name a file'],
    [['demo', '--config', 'mine.yaml'], 'takes no --config'],
  ])('%j is wrong usage', async (args, cause) => {
    expect(await runCommand(args, { cwd: site.dir })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  });

  test("a related incident's labels keep their spelling, as an alert's do", () => {
    const [{ labels }] = readRelatedOption(site.write('related.yaml', '- labels: { version: 1.10, canary: true }'));
    expect(labels).toEqual({ version: '1.10', canary: 'true' });
  });

  test.concurrent("masks a label that repeats a pipeline's secret file", async () => {
    expect((await route(['note=k3Jd82hfLq0zXw'])).stdout).toContain('note=[redacted]');
  });

  test.concurrent('names the winner and why the other loses, and keeps labels from driving the terminal', async () => {
    const { code, stdout } = await route(['severity=critical', 'team="db"', 'note=\x1b[2J\u202e']);
    expect(code).toBe(0);
    expect(stdout).toContain('database wins (pipelines/database.yaml)');
    expect(stdout).toContain('critical loses: it matches, but "database" has more conditions (2 against 1)');
    expect(stdout).toContain(String.raw`note=\u001b[2J\u202e`);
  });

  test.concurrent('routes each alert of a group, and fails if one has no pipeline', async () => {
    const alerts = [{ severity: 'critical' }, { alertname: 'Watchdog', severity: 'critical' }, { severity: 'info' }];
    const body = group(
      'g',
      alerts.map((labels) => firing(labels)),
    );
    const { code, stdout } = await route(['--alert', '-', '--json'], JSON.stringify(body));
    expect(code).toBe(1);
    expect(JSON.parse(stdout).alerts).toMatchObject([
      { decision: 'matched', pipeline: 'critical', losers: [{ pipeline: 'database', matches: false }] },
      { decision: 'ignored', pipeline: null },
      { decision: 'unmatched', pipeline: null },
    ]);
  });

  test.concurrent('takes a matcher in place of a label for wrong usage', async () => {
    const { code, stdout } = await route(['severity=~crit', '--json']);
    expect(code).toBe(2);
    expect(JSON.parse(stdout).problems[0].message).toContain('write name=value');
  });
});

describe('an alert file', () => {
  const read = (text) => readAlertFile('saved', 100_000, 0, Readable.from([Buffer.from(text)]));

  test.each([
    ['YAML', 'labels:\n  version: 1.10\n  url: http://a\n'],
    ['a list with a BOM and CRLF', '\uFEFF- labels:\r\n    version: 1.10\r\n    url: http://a\r\n'],
    ['a body as YAML', 'alerts: [{ labels: { version: 1.10, url: "http://a" } }]'],
    ['JSON with comments', '// saved\n{"labels": {"version": "1.10", // pinned\n "url": "http://a",}}'],
    ['one alert twice', JSON.stringify(Array(2).fill({ labels: { version: '1.10', url: 'http://a' } }))],
  ])('may be %s', async (_form, text) => {
    expect((await read(text)).alerts.map(({ alert }) => alert.labels)).toEqual([{ version: '1.10', url: 'http://a' }]);
  });

  test("keeps its sender's name", async () => {
    expect((await read(payload('grafana/01-firing'))).source).toBe('grafana');
    expect((await read(payload('field/15-legacy-empty-matches'))).source).toBe('grafana_legacy');
  });

  test.each([
    ['', 'it holds no alerts'],
    ['{"alertname": "A"}', 'no map of "labels"'],
    ['labels: {}\nanotations: {}', 'did you mean "annotations"?'],
    ['{"labels": {"a": "b"', 'saved:1:'],
    [' '.repeat(100_001), 'larger than 100000 bytes'],
  ])('is refused with its cause (%#)', async (text, cause) => {
    await expect(read(text)).rejects.toThrow(cause);
  });
});
