// Plays Alertmanager's part through the real webhook, and tells the terminal what came of each alert.
import { sleep } from '../../base/clock.js';
import { isoTime } from '../../base/text.js';
import { type Evidence, evidenceOf } from '../../engine/evidence.js';
import { wholeIncident, type WholeIncident } from '../../incidents/incident-view.js';
import { markRun } from '../../incidents/marks/mark.js';
import { operatorPerson } from '../../incidents/people.js';
import { wholeRun } from '../../incidents/runs/run-view.js';
import { HISTORY } from './history.js';
import type { DemoService } from './stage.js';

interface Sample {
  labels: { alertname: string; [name: string]: string };
  summary: string;
  runbook?: string;
  /** The rule's query, which the graph shows. */
  query?: string;
}

const SLOW_DATABASE: Sample = {
  labels: { alertname: 'DatabaseSlow', severity: 'warning', database: 'orders-db' },
  summary: 'Queries on orders-db take three times as long as usual',
};
const BACKLOG: Sample = {
  labels: { alertname: 'QueueBacklog', severity: 'error', queue: 'outgoing-mail' },
  summary: '48,000 messages wait in outgoing-mail',
};
const ERRORS: Sample = {
  labels: { alertname: 'HighErrorRate', severity: 'critical', cluster: 'demo', namespace: 'shop', service: 'checkout' },
  summary: '18% of requests to checkout fail',
  runbook: 'https://wiki.example.com/runbooks/HighErrorRate',
  query: 'error_ratio{service="checkout"} > 0.05',
};
const VICTIM: Sample = {
  labels: {
    alertname: 'OrdersFailing',
    severity: 'warning',
    cluster: 'demo',
    namespace: 'shop',
    service: 'storefront',
  },
  summary: 'Customers of storefront cannot place orders',
};

const POLL_MS = 100;
/** As a rule's `for` would have it. */
const PENDING_MS = 120_000;

export class Story {
  private readonly startsAt: string;

  constructor(
    private readonly stage: DemoService,
    private readonly say: (alert: string, news: string) => void,
    private readonly signal: AbortSignal,
  ) {
    this.startsAt = isoTime(stage.shop.brokeAt + PENDING_MS);
  }

  /** Sends the past incidents through the service, and marks and resolves each. */
  async playHistory(): Promise<void> {
    const marker = operatorPerson({ name: 'scripted', role: 'responder' });
    const sent = await Promise.all(
      HISTORY.map(async ({ host, mark }) => {
        const labels = { alertname: 'DiskFilling', severity: 'warning', host };
        const sample = { labels, summary: `The disk of ${host} is filling up` };
        return { sample, mark, incident: await this.send(sample, 'firing') };
      }),
    );
    const ended = [];
    for (const each of sent) ended.push({ ...each, run: await this.ending(each.incident) });
    await Promise.all(
      ended.map(async ({ sample, mark, run }) => {
        await this.send(sample, 'resolved');
        if (mark) await markRun(this.stage.app.service, run.id, mark, marker);
      }),
    );
  }

  /** Resolves once the last incident has resolved. Rejects if the signal aborts before that. */
  async play(): Promise<void> {
    await Promise.all([this.fanOut(), this.escalation(), this.approval()]);
  }

  private async fanOut(): Promise<void> {
    const { status, steps } = await this.ending(await this.send(SLOW_DATABASE, 'firing'));
    const branches = steps.filter(({ step }) => step.startsWith('per-service/'));
    const scores = branches.map(({ confidence }) => confidence).join(', ');
    this.tell(SLOW_DATABASE, `fanned out over ${branches.length} services, which scored ${scores}; ${status}`);
  }

  private async escalation(): Promise<void> {
    const { status, ended_by } = await this.ending(await this.send(BACKLOG, 'firing'));
    this.tell(BACKLOG, `${status}: ${ended_by?.reason ?? 'no reason given'}`);
  }

  private async approval(): Promise<void> {
    const id = await this.send(ERRORS, 'firing');
    await this.showEvidence(id);
    await this.sameOutage();
    await this.until(id, ({ approvals }) => approvals.length > 0);
    this.tell(
      ERRORS,
      'an approval is waiting for you in the console, and the incident has the graph: roll back checkout?',
    );
    for (;;) {
      const run = await this.ending(id);
      if (this.stage.shop.rolledBackAt !== null) {
        const [rollback, check] = run.steps.slice(-2).map(({ output }) => String(output?.summary));
        this.tell(ERRORS, `approved. ${rollback ?? ''}`);
        this.tell(ERRORS, `checked with one query: ${check ?? ''} The run is ${run.status}`);
        break;
      }
      this.tell(ERRORS, `${run.status}, and nothing was sent. Re-run the incident to be asked again`);
      await this.until(id, ({ runs }) => runs.some((each) => each.id > run.id));
    }
    await this.send(VICTIM, 'resolved');
    await this.send(ERRORS, 'resolved');
    this.tell(ERRORS, `the alert stopped firing; the incident is ${(await this.until(id, () => true)).status}`);
  }

  private async sameOutage(): Promise<void> {
    const id = await this.send(VICTIM, 'firing');
    const { steps } = await this.ending(id);
    const others = (await this.until(id, () => true)).related.map(({ title }) => title).join(', ');
    this.tell(VICTIM, `one outage with ${others}: ${String(steps[0]?.output?.summary)}`);
  }

  private async showEvidence(id: string): Promise<void> {
    const { service } = this.stage.app;
    let found: Evidence | undefined;
    await this.until(id, async ({ runs: [run] }) => {
      [found] = run ? evidenceOf((await wholeRun(service, run.id)).steps) : [];
      return found !== undefined;
    });
    this.tell(ERRORS, `found with no model: ${found?.summary ?? ''}`);
    for (const line of found?.lines ?? []) this.tell(ERRORS, `  ${line}`);
  }

  /** Resolves to the id of its incident. */
  private async send({ labels, summary, runbook, query }: Sample, status: 'firing' | 'resolved'): Promise<string> {
    const times = { startsAt: this.startsAt, ...(status === 'resolved' && { endsAt: this.now() }) };
    const annotations = { summary: `${summary} (a sample alert)`, runbook_url: runbook };
    const generatorURL = query && `${this.stage.shop.url}/graph?g0.expr=${encodeURIComponent(query)}`;
    const alert = { status, labels, annotations, generatorURL, ...times };
    const response = await fetch(`${this.stage.app.url}/webhook`, {
      method: 'POST',
      headers: { authorization: `Bearer ${this.stage.senderToken}` },
      body: JSON.stringify({
        version: '4',
        receiver: 'demo',
        groupKey: JSON.stringify(labels),
        status,
        alerts: [alert],
      }),
      signal: this.signal,
    });
    const reply = (await response.json()) as { incidents?: { id: string }[]; error?: string };
    const id = reply.incidents?.[0]?.id;
    if (!id) throw new Error(`the webhook answered ${response.status}: ${reply.error ?? 'no incident'}`);
    return id;
  }

  /** The incident's latest run, once it has ended. */
  private async ending(id: string): ReturnType<typeof wholeRun> {
    const { runs } = await this.until(id, ({ runs }) => runs.every(({ finished_at }) => finished_at !== null));
    const latest = runs.map((run) => run.id).sort();
    return wholeRun(this.stage.app.service, latest.at(-1) ?? '');
  }

  private async until(
    id: string,
    holds: (incident: WholeIncident) => boolean | Promise<boolean>,
  ): Promise<WholeIncident> {
    const { service } = this.stage.app;
    const { clock } = service;
    for (;;) {
      this.signal.throwIfAborted();
      const incident = await wholeIncident(service, id);
      if (await holds(incident)) return incident;
      await sleep(clock, POLL_MS, this.signal);
    }
  }

  private tell({ labels }: Sample, news: string): void {
    this.say(labels.alertname, news);
  }

  private now(): string {
    return isoTime(this.stage.app.service.clock.now());
  }
}
