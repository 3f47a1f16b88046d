// What people send and write, at and far past the limits, with a 256 MB heap: remarks, marks, searches, pauses, shared
// steps, schedules, and the recordings that `replay` and `export` read.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { firing, group } from '../test/support/alerts.js';
import { OPERATOR_TOKEN } from '../test/support/client.js';
import { startGateway } from '../test/support/gateway.js';
import { answer, startProvider } from '../test/support/provider.js';
import { createSite } from '../test/support/site.js';
import { startSlack } from '../test/support/slack.js';
import { until } from '../test/support/until.js';
import { MIB, outcomeOf, SMALL_HEAP, times, tryCases } from './small-heap.js';

const gateway = await startGateway({ record: false });
const provider = await startProvider(() => answer());
const slack = await startSlack();
const ask = { name: 'ask', executor: 'gateway', executor_config: { agent: 'x' }, prompt_template: 'Why?' };
const config = {
  executors: { gateway: { url: gateway.url, read_only_agents: '*' } },
  providers: { main: { type: 'openai_compatible', base_url: `${provider.url}/v1` } },
  agents: { triage: { model: 'main/any', instructions: 'Answer.' } },
  chat: { agent: 'triage' },
  slack: slack.socketConfig,
  approvals: { approvers: ['U0ANA'] },
};
const site = createSite({
  config,
  pipelines: {
    triage: { trigger: {}, steps: [ask] },
    wide: { steps: [{ fan_out: { ...ask, over: times(900, String), max_items: 900 } }] },
  },
});

let made = 0;
/** `request(receipt)` gives the path and the body, for an incident whose run has ended. */
const posting = (request) => async (client) => {
  const [receipt] = await client.send(group(`g${++made}`, [firing({ alertname: `A${made}` })]));
  await client.ended(receipt.run_id);
  const { status, body } = await client.post(...request(receipt));
  return `${status} ${body.error ?? ''}`;
};
/** Mentions tocsin in a new incident's thread, all at once, and gives the first reply there that fits. */
const mentioning = (texts, wanted) => async (client) => {
  const alertname = `Mentioned${++made}`;
  await client.send(group(alertname, [firing({ alertname })]));
  const card = await slack.waitFor(alertname);
  await Promise.all(texts.map((text) => slack.mention(card, 'U0ANA', text)));
  return (await until('a reply', () => slack.repliesTo(card).find(({ body }) => wanted.test(body)))).body;
};
const searching = (query) => async (client) => {
  const { status, body } = await client.request('GET', `/api/incidents?${query}`, { token: OPERATOR_TOKEN });
  return `${status} ${body.error ?? ''}`;
};
const tocsinAt = ({ configFile }, ...args) =>
  new Promise((resolve) => {
    const command = [...SMALL_HEAP, 'dist/cli/main.js', ...args, '--config', configFile];
    execFile(process.execPath, command, { maxBuffer: 64 * MIB, timeout: 30_000 }, (error, stdout, stderr) =>
      resolve(`exit ${error ? (error.code ?? error.signal) : 0} ${stdout.slice(0, 2000)}${stderr}`),
    );
  });
function checking(pipeline, shared = {}) {
  return async () => {
    const other = createSite({ config, pipelines: { tried: pipeline }, files: shared });
    return tocsinAt(other, 'check').finally(other.remove);
  };
}
/** Each file uses the next `count` times. */
const nested = (levels, count) =>
  Object.fromEntries(
    times(levels + 1, (level) => {
      const steps = level < levels ? times(count, (n) => ({ use: `s${level + 1}`, name: `u${n}` })) : [ask];
      return [`steps/s${level}.yaml`, JSON.stringify({ steps })];
    }),
  );
const USE = { steps: [{ use: 's0' }] };
const scheduled = (cron) => ({ schedule: { cron }, steps: [ask] });
const pause = (more) => ['/api/pause', { ends_at: new Date(Date.now() + 3_600_000).toISOString(), ...more }];

const TEXTS = {
  'A question': ({ id }, text) => [`/api/incidents/${id}/questions`, { text }],
  'A note': ({ id }, text) => [`/api/incidents/${id}/notes`, { text }],
  'A hint': ({ id }, hint) => [`/api/incidents/${id}/rerun`, { hint }],
  "A mark's cause": ({ run_id }, cause) => [`/api/runs/${run_id}/marks`, { verdict: 'wrong', cause }],
};
const [TAKEN, REFUSED] = [/^20\d/, /^400 .*\d.*/];
let fullest;
await tryCases('Requests and files at and past the limits', site, [
  ...[
    ['A mention in Slack of 40,000 characters', ['<a|'.repeat(13_333)], /the limit is 2000/],
    ['1,000 mentions at once', times(1000, () => 'é'.repeat(2000)), /had its 30 questions/],
  ].map(([name, texts, wanted]) => [name, mentioning(texts, wanted), wanted]),
  ...Object.entries(TEXTS).flatMap(([name, request]) => [
    [`${name} of 2,000 characters`, posting((receipt) => request(receipt, 'é'.repeat(2000))), TAKEN],
    [`${name} of 1,000,000`, posting((receipt) => request(receipt, 'x'.repeat(1e6))), REFUSED],
  ]),
  ['A note of 100 MiB', posting((receipt) => TEXTS['A note'](receipt, 'x'.repeat(100 * MIB))), /^413 .*/],
  ['A search of 32 words', searching(`q=${times(32, (n) => `word${n}`).join('+')}`), TAKEN],
  ['A search of 10,000 characters', searching(`q=${'x'.repeat(10_000)}`), REFUSED],
  [
    'A search of 900 characters of `.{1000}`',
    searching(`matcher=a=~"${'.{1000}'.repeat(128)}"`),
    /more than \d+ parts/,
  ],
  [
    'A pause of 50 matchers of `.{1000}`',
    posting(() => pause({ matchers: times(50, (n) => `l${n}=~"${'.{1000}'.repeat(280)}"`) })),
    /more than \d+ parts/,
  ],
  ['A pause of 10,000 matchers', posting(() => pause({ matchers: times(10_000, (n) => `l${n}="x"`) })), REFUSED],
  ['Shared steps, used 931 times', checking(USE, nested(2, 30)), /^exit 0/],
  ['Shared steps, used 100,000,000 times', checking(USE, nested(8, 10)), /limit of \d+ uses/],
  ['A cron of 1 MiB', checking(scheduled(`${'1,'.repeat(MIB / 2)}1 * * * *`)), /^exit [01]/],
  ['A cron that is never due', checking(scheduled('0 0 30 2 *')), /^exit 1/],
  [
    'A run with 8 MB of answers',
    async (client, server) => {
      gateway.answer = () => ({ confidence: 0.9, summary: '→ upstream error '.repeat(470) });
      const outcome = await outcomeOf(client, server, 'wide');
      fullest = (await client.get('/api/runs')).items[0].id;
      return outcome;
    },
    /completed/,
  ],
  ['Its replay', () => tocsinAt(site, 'replay', join(site.dir, 'pipelines/wide.yaml')), /^exit 0/],
  ['Its export', () => tocsinAt(site, 'export', fullest), /over \d+ bytes/],
]);
await Promise.all([gateway.close(), provider.close(), slack.close()]);
