// Alertmanager is asked outside any transaction, and its answer is then taken into the one that claims a side effect.
import { alertsToAskAbout } from '../approvals/firing.js';
import { messageOf } from '../base/text.js';
import type { Claim, Intent } from '../engine/host.js';
import { askAlertmanager, type Findings } from '../service/ask-alertmanager.js';
import type { Change } from '../service/change-incident.js';
import { boundLabels } from './judge-intent.js';
import type { Lease } from './lease.js';

/** The claim may have to wait out a database outage, after which the question is asked again. */
const FRESH_FOR_MS = 10_000;

type Judge = (change: Change, findings: Findings | null) => Promise<Claim>;

/** `judge` gets null if Alertmanager could not answer. */
export async function withFreshAnswer(lease: Lease, intent: Intent, judge: Judge): Promise<Claim> {
  let answer: { findings: Findings | null; at: number } | undefined;
  for (;;) {
    const outcome = await lease.change(async (change) => {
      if (answer && change.now - answer.at <= FRESH_FOR_MS) return judge(change, answer.findings);
      const alerts = intent.isUndo ? [] : await alertsToAskAbout(change, boundLabels(intent));
      return alerts.length > 0 ? { ...change, alerts } : judge(change, new Map());
    });
    if (typeof outcome === 'string') return outcome;
    const { service, incident, alerts } = outcome;
    const findings = await askAlertmanager(service, incident, alerts).catch((error: unknown) => {
      service.log.warn(messageOf(error), { incident: incident.id });
      return null;
    });
    answer = { findings, at: service.clock.now() };
  }
}
