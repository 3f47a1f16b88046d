import { describe, expect, test } from '@jest/globals';
import { until } from '../../support/until.js';
import { ask, request, restart, startRig } from './rig.js';

const incidents = { escalate_critical_after_seconds: 1 };
const critical = { service: 'cart', severity: 'critical' };
const pageOf = async ({ requests }) => JSON.parse((await until('a page', () => requests[0])).body);

describe('a critical alert still pages after a request', () => {
  test("that a warning's run made once it had joined", async () => {
    const isWarning = { when: "severity == 'warning'" };
    const { pager, report, approvalsOf, hold } = await startRig(
      {
        Down: [
          request('GET', 'look', '/look/{{ labels.service }}'),
          ask(isWarning),
          restart('labels.service', isWarning),
        ],
      },
      { incidents: { escalate_critical_after_seconds: 3 } },
    );
    const look = hold('/look/db');
    const warning = { service: 'db', severity: 'warning' };
    const { run_id } = await report('Down', { fires: [warning] });
    await look.reached();
    await report('Down', { fires: [warning, critical] });
    look.release();
    await approvalsOf(run_id);
    expect((await pageOf(pager)).reason).toContain('still fires');
  });

  test('that went to neither Slack nor a webhook', async () => {
    const { pager, report } = await startRig({ Down: [ask(), restart()] }, { slack: {}, incidents });
    await report('Down', { fires: [critical] });
    expect((await pageOf(pager)).reason).toContain('still fires');
  });
});
