// What the agent is told of an incident. Every read has a limit, so a huge incident costs no more than a small one.
import type { Alert, Labels } from '../../alerts/alert.js';
import { CRITICAL, severityRank } from '../../alerts/severity.js';
import { newestFirst } from '../../base/ids.js';
import { plainText } from '../../base/lines.js';
import { isoTime } from '../../base/text.js';
import { shownAlert } from '../../config/masking.js';
import type { StepResult } from '../../engine/result.js';
import { incidentSummary } from '../../incidents/incident-view.js';
import { relatedOf } from '../../incidents/outages/related.js';
import { found } from '../../incidents/refusal.js';
import { runSummary, wholeRun } from '../../incidents/runs/run-view.js';
import type { Service } from '../../incidents/service.js';
import { countAlerts } from '../../store/queries/alert-counts.js';
import { sliceOfMessages, sliceOfRuns } from '../../store/queries/console.js';
import { findIncident, sliceOfAlerts } from '../../store/queries/incidents.js';
import { mostUrgentOnCard } from '../../store/queries/outages.js';
import { sliceOfRemarks } from '../../store/queries/remarks.js';
import type { Remark } from '../../store/remark.js';
import type { Message, Run, StoredAlert } from '../../store/tables.js';

const MOST = {
  alerts: 20,
  runs: 5,
  runsWithSteps: 2,
  steps: 30,
  toolCalls: 20,
  messages: 30,
  remarks: 40,
  remarksOfRelated: 5,
  inThread: 5,
};

/** Each list has first what matters most, which for all but the alerts is the latest. */
export interface Briefing {
  /** It, or another incident of its outage, is open and critical. */
  isCritical: boolean;
  /** They choose the cluster that its tools read. */
  labels: Labels[];
  state: object;
  alerts: object[];
  /** The other incidents of its outage, whose thread it shares. */
  related: object[];
  runs: object[];
  steps: object[];
  toolCalls: object[];
  messages: string[];
  conversation: string[];
}

export async function readBriefing(service: Service, question: Remark): Promise<Briefing> {
  const { store, masker, clock } = service;
  const id = question.incident_id;
  const latest = (limit: number): { incident: string; limit: number; offset: number } => ({
    incident: id,
    limit,
    offset: 0,
  });
  const incident = found(await findIncident(store, { id }), `incident ${id}`);
  const alerts = await sliceOfAlerts(store, latest(MOST.alerts));
  // A question in an outage's thread may be about any of its incidents, not only the one that holds the card.
  const sharing = question.said.inThread ? await mostUrgentOnCard(store, { id, limit: MOST.inThread }) : [];
  const work: Work[] = [];
  for (const each of new Set([...sharing.map(({ incident_id }) => incident_id), id]))
    work.push(await workOn(service, each));
  const steps = inTurns(work.map(({ steps }) => steps));
  const messages = work.flatMap(({ messages }) => messages).sort((a, b) => b.created_at - a.created_at);
  const remarks = await sliceOfRemarks(store, latest(MOST.remarks));
  const related = await relatedOf(service, store, incident);
  // Their notes and hints are posted in the thread that they share.
  for (const { incident_id } of related) {
    const theirs = await sliceOfRemarks(store, { ...latest(MOST.remarksOfRelated), incident: incident_id });
    remarks.push(...theirs.filter(({ kind }) => kind !== 'question'));
  }
  remarks.sort(newestFirst);
  const toolCalls = steps.flatMap(({ run, step, tool_calls = [] }) =>
    tool_calls.map((call) => ({ run, step, ...call })),
  );
  return {
    isCritical: [{ status: incident.status, severity: incident.headline.severity }, ...related].some(
      ({ status, severity }) => status === 'open' && severityRank(severity ?? undefined) === CRITICAL,
    ),
    labels: alerts.map(({ alert }) => alert.labels),
    state: { now: isoTime(clock.now()), alerts: await countAlerts(store, id), ...incidentSummary(incident, masker) },
    alerts: alerts.map(({ alert, status }) => alertFacts(shownAlert(alert, masker), status)),
    related: related.map(({ alerts: _, labels, ...facts }) => ({ ...facts, labels })),
    runs: inTurns(work.map(({ runs }) => runs)).map(runFacts),
    steps: steps.map(stepFacts),
    toolCalls: toolCalls.slice(0, MOST.toolCalls),
    messages: messages
      .filter(({ kind, content }) => kind !== 'card' && kind !== 'answer' && content.channel !== 'webhook')
      .map(({ created_at, content }) => `${isoTime(created_at)} ${plainText(content.lines)}`),
    conversation: remarks.filter((remark) => remark.id !== question.id).flatMap(turnsOf),
  };
}

type RunStep = StepResult & { run: string };

interface Work {
  runs: Run[];
  steps: RunStep[];
  messages: Pick<Message, 'kind' | 'created_at' | 'content'>[];
}

async function workOn(service: Service, incident: string): Promise<Work> {
  const { store } = service;
  const runs = await sliceOfRuns(store, { incident, limit: MOST.runs, offset: 0 });
  const steps: RunStep[] = [];
  for (const run of runs.slice(0, MOST.runsWithSteps)) steps.push(...(await latestSteps(service, run)));
  return { runs, steps, messages: await sliceOfMessages(store, { incident, limit: MOST.messages, offset: 0 }) };
}

/** The first of each list, then the second of each, so that a cut leaves something of every incident. */
function inTurns<T>(lists: T[][]): T[] {
  const placed = lists.flatMap((list) => list.map((item, place) => ({ item, place })));
  return placed.sort((a, b) => a.place - b.place).map(({ item }) => item);
}

/** A run whose pipeline no longer loads has no steps to show, and its summary must do. */
async function latestSteps(service: Service, { id }: Run): Promise<RunStep[]> {
  const whole = await wholeRun(service, id).catch(() => null);
  const steps = whole?.steps.filter(({ kind, status }) => ['step', 'approval'].includes(kind) && status !== 'skipped');
  return (steps ?? [])
    .slice(-MOST.steps)
    .map((step) => ({ run: id, ...step }))
    .reverse();
}

function alertFacts({ labels, annotations, values, starts_at }: Alert, status: StoredAlert['status']): object {
  return { status, starts_at, labels, values, annotations };
}

function runFacts(run: Run): object {
  const { id, status, started_by, started_at, finished_at, confidence, summary, ended_by } = runSummary(run);
  const { evidence } = run.verdict ?? run.activity ?? {};
  return {
    id,
    incident_id: run.incident_id,
    status,
    started_by,
    started_at,
    finished_at,
    confidence,
    summary,
    ended_by,
    evidence,
  };
}

function stepFacts({ run, step, status, side_effect_outcome, confidence, error, quotes, output }: RunStep): object {
  return { run, step, status, side_effect_outcome, confidence, error, quotes, output };
}

/** A question that still waits will have its own turn. */
function turnsOf({ kind, created_at, said, answer }: Remark): string[] {
  const head = `${isoTime(created_at)} ${said.by}`;
  if (kind === 'note' || kind === 'hint') return [`${head} wrote a ${kind}: ${said.text}`];
  if (!answer) return [];
  return [answer.text ? `You answered: ${answer.text}` : 'That got no answer.', `${head} asked: ${said.text}`];
}
