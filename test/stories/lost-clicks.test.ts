import { expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

test('a click that a crash loses does not pass for one that counted, and can be repeated', async () => {
  const slack = await use(startSlack({ groups: { S0ONCALL: ['U0ANA'] } }));
  const tocsin = await use(
    startTocsin({
      config: { slack: slack.httpConfig, approvals: { approvers: ['S0ONCALL'] } },
      pipelines: { ask: { trigger: {}, steps: [{ name: 'ok', executor: 'human', prompt_template: 'Restart?' }] } },
    }),
  );
  const [{ run_id }] = await tocsin.send(group('Leak', [firing({ alertname: 'Leak' })]));
  const request = await slack.waitFor('Restart?');
  const click = (onAck) => slack.click(request, 'Approve', 'U0ANA', { url: `${tocsin.url}/slack/events`, onAck });

  // The click is held up before its transaction, while tocsin asks who is on call.
  slack.fail('usergroups.users.list', 'hang');
  const shown = new Promise((resolve) =>
    click(() => resolve(slack.ephemerals[0]?.text ?? 'nothing')).catch(() => resolve("Slack's error")),
  );
  await until('the question', () => slack.calls.some(({ outcome }) => outcome === 'hang'));
  await tocsin.kill();
  // On a slow machine, tocsin has had time to say that the outcome is not known.
  expect(await shown).toMatch(/Slack's error|may not have counted/);

  await tocsin.start();
  expect(await click()).toBe('You approved it.');
  expect((await tocsin.ended(run_id)).status).toBe('completed');
});
