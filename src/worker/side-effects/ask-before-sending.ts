// Alertmanager is asked outside any transaction, and its answer is then taken into the one that claims a side effect.
import { alertsToAskAbout, allAlertsToAskAbout, questionAboutAll } from '../../incidents/approvals/firing.js';
import { messageOf } from '../../base/text.js';
import type { IntentDecision, Intent } from '../../engine/host.js';
import { recordFindings } from '../../incidents/alertmanager/record-findings.js';
import { askAlertmanager, type Findings, type Question } from '../../incidents/alertmanager/ask.js';
import type { Change } from '../../incidents/change-incident.js';
import { boundLabels } from './judge-intent.js';
import type { Lease } from '../lease.js';

/** The claim may have to wait out a database outage, after which the question is asked again. */
const FRESH_FOR_MS = 10_000;

type Judge = (change: Change, findings: Findings | null) => Promise<IntentDecision>;

interface TimedFindings {
  question: Question;
  /** Null if Alertmanager could not answer. */
  findings: Findings | null;
  at: number;
}

/** `judge` gets null if Alertmanager could not answer. */
export async function withFreshAnswer(lease: Lease, intent: Intent, judge: Judge): Promise<IntentDecision> {
  let answer: TimedFindings | undefined;
  for (;;) {
    const outcome = await lease.change(async (change) => {
      if (answer && change.service.clock.monotonic() - answer.at <= FRESH_FOR_MS) return judge(change, answer.findings);
      const alerts = intent.isUndo ? [] : await alertsToAskAbout(change, boundLabels(intent));
      return alerts.length > 0 ? { ...change, alerts } : judge(change, new Map());
    });
    if (outcome === 'no_longer_firing' && answer) await recordEnded(lease, answer);
    if (typeof outcome === 'string' || !('alerts' in outcome)) return outcome;
    answer = await ask(outcome);
  }
}

async function ask(question: Question): Promise<TimedFindings> {
  const { service, incident } = question;
  const findings = await askAlertmanager(question).catch((error: unknown) => {
    service.log.warn(messageOf(error), { incident: incident.id });
    return null;
  });
  return { question, findings, at: service.clock.monotonic() };
}

/**
 * The alerts that still fire get a run of their own only once this one is stored as ended. They are asked about too,
 * since a group that ended under one silence would otherwise get a run for each.
 */
async function recordEnded(lease: Lease, first: TimedFindings): Promise<void> {
  const second = await ask(await lease.change(questionAboutAll));
  const { question, findings } = second.findings ? second : first;
  if (findings)
    await lease.change(async (change) => recordFindings(change, question, findings, await allAlertsToAskAbout(change)));
}
