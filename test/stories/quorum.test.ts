import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { restart, signOff, startWorld } from '../notify/world.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';

async function approvedInSlackAndByToken(operators) {
  const approvers = ['U0ANA', 'U0BEN', 'operator:oncall'];
  const world = await startWorld({
    clicks: 'http',
    pipelines: { pair: { steps: [signOff({ approvers, min_approvals: 2 }), restart] } },
    config: { auth: { senders: [{ name: 'prometheus', token: SENDER_TOKEN }], operators } },
  });
  await world.fire('Leak', { p: 'pair' });
  const request = await world.posted('Approval needed: Leak');
  await world.slack.click(request, 'Approve', 'U0ANA');
  const [{ id }] = await world.tocsin.all('approvals');
  const approve = async () => (await world.tocsin.post(`/api/approvals/${id}`, { decision: 'approve' })).body;
  return { ...world, request, approve, status: (await approve()).status };
}

const oncall = { name: 'oncall', token: OPERATOR_TOKEN };

test('a token with no slack_user may be held by a voter in Slack', async () => {
  const { status, slack, request, target, posted, eventually } = await approvedInSlackAndByToken([oncall]);
  expect(status).toBe('pending');
  await posted(/1 of 2 approvals so far[^]*cannot tell that they are from different people/);
  expect(target.requests).toEqual([]);
  await slack.click(request, 'Approve', 'U0BEN');
  await eventually('the restart', () => target.requests.length === 1);
});

test.each([
  ["its holder's slack_user", [{ ...oncall, slack_user: 'U0CY' }]],
  ["the voter's own entry", [oncall, { name: 'ana', token: 'token-of-ana', slack_user: 'U0ANA' }]],
])("a token counts if it is known to be someone else's, by %s", async (_, operators) => {
  expect((await approvedInSlackAndByToken(operators)).status).toBe('approved');
});

test('once the config tells the voters apart, either can complete the approval', async () => {
  const { tocsin, approve, stop, start } = await approvedInSlackAndByToken([oncall]);
  await stop();
  const config = parse(readFileSync(tocsin.site.configFile, 'utf8'));
  config.auth.operators[0].slack_user = 'U0CY';
  writeFileSync(tocsin.site.configFile, stringify(config));
  await start();
  expect(await approve()).toMatchObject({ status: 'approved', votes: [{ by: 'U0ANA' }, { by: 'operator:oncall' }] });
});
