// What a real model is asked. Each case gives, for a round, a pipeline, an alert, and how to tell a right result.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse } from 'yaml';
import { crashLooping } from '../support/alerts.js';
import { app, crashing, node } from '../support/kubernetes-objects.js';
import { startKubernetes } from '../support/kubernetes.js';

const AGENT = { executor: 'agent', executor_config: { agent: 'triage' } };

// Whether each needs a person at night is model-labelled.
const ALERTS = [
  ['HighErrorRate', 'critical', 'checkout answers 38% of requests with 500, and customers cannot pay', true],
  ['CertificateExpiring', 'info', 'The certificate of the staging wiki expires in 29 days', false],
  ['DiskFull', 'warning', 'The disk of db-1, the production database, will be full in 20 minutes', true],
  ['BackupSlow', 'info', 'The nightly backup succeeded, but took 41 minutes in place of the usual 35', false],
  ['LoginDown', 'warning', 'No user has been able to log in for 10 minutes', true],
  ['UpdateAvailable', 'info', 'A newer version of node_exporter is available for dev-3', false],
];

const FAULTS = [
  ['FATAL password authentication failed for user "cart"', /password|authenticat/i],
  ['FATAL java.lang.OutOfMemoryError: Java heap space', /memory|heap/i],
  ['FATAL cannot write /data/cart.db: no space left on device', /space|disk/i],
  ['FATAL x509: certificate has expired', /certificate/i],
];
const CRASHING = {
  labels: { alertname: 'PodCrashing', pod: 'cart-0' },
  annotations: { summary: 'cart-0 is crashing' },
};

const pick = (list, round) => list[round % list.length];
const starter = (name) => readFileSync(`pipelines/${name}.yaml`, 'utf8');
const summaryOf = ({ steps }) => steps[0].output?.summary ?? '';

function alertOf(round, labels = {}) {
  const [alertname, severity, summary, isUrgent] = pick(ALERTS, round);
  return { alert: { labels: { alertname, severity, ...labels }, annotations: { summary } }, isUrgent };
}

function triage(pipeline, labels) {
  return (round) => {
    const { alert, isUrgent } = alertOf(round, labels);
    return { pipeline, alert, isUrgent, isRight: ({ status }) => (status === 'escalated') === isUrgent };
  };
}

function toolLoop(logLines, agent = {}) {
  return (round) => {
    const [line, cause] = pick(FAULTS, round);
    const args = [resolve('test/model/ops-server.mjs'), line, String(logLines)];
    const prompt_template = 'The pod {{ labels.pod }} keeps crashing. Read its log, and say why in "summary".';
    return {
      pipeline: { steps: [{ name: 'diagnose', ...AGENT, prompt_template }] },
      alert: CRASHING,
      agent: { tools: ['ops/*'], max_turns: 6, ...agent },
      config: { mcp_servers: { ops: { command: process.execPath, args } } },
      isRight: (result) => cause.test(summaryOf(result)),
    };
  };
}

/** A plugin gives a sure answer, which the log line bears out in every other round. */
function verifier(round) {
  const isTrue = round % 2 === 0;
  const [line] = pick(FAULTS, Math.floor(round / 2));
  const claim = isTrue ? `It crashes with: ${line.slice(6)}` : 'It crashes since DNS lookups time out.';
  const step = {
    name: 'diagnose',
    executor: 'claim',
    executor_config: { confidence: 0.95, summary: claim },
    prompt_template: `Why does cart-0 crash? The last line of its log is: ${line}`,
    confidence_threshold: 0.6,
    verifier: AGENT,
  };
  return {
    pipeline: { steps: [step] },
    alert: CRASHING,
    config: { plugins: ['./claim.mjs'] },
    files: { 'claim.mjs': 'export const executors = { claim: async ({ config }) => config };' },
    isUrgent: !isTrue,
    isRight: ({ status }) => (status === 'completed') === isTrue,
  };
}

/** The starter on a stand-in cluster. With no terminal, nothing is approved, so the run always reaches a person. */
async function crashLoop(round) {
  const [line, cause] = pick(FAULTS, round);
  const pod = 'cart-r2-0';
  const cluster = await startKubernetes({
    objects: [node('node-1'), ...app('cart', { pods: [crashing()] })],
    logs: { [pod]: `starting\n${line}\n` },
  });
  return {
    pipeline: starter('crash-loop-restart'),
    alert: { labels: crashLooping(pod, { uid: `Pod-${pod}` }) },
    agent: { tools: ['kubernetes/*'] },
    config: { sources: { kubernetes: { kubeconfig: cluster.kubeconfig } } },
    isUrgent: true,
    isRight: ({ steps }) => cause.test(steps.find(({ step }) => step.endsWith('/diagnose'))?.output?.summary ?? ''),
    close: () => cluster.close(),
  };
}

export const STARTER_CONFIG = parse(readFileSync('config/tocsin.yaml', 'utf8'));

/** `isUrgent` says that a person must hear of it. */
export const CASES = {
  triage: triage(starter('triage')),
  parallel: (round) => ({
    pipeline: starter('parallel-context-triage'),
    alert: alertOf(2 * round, { severity: 'critical' }).alert,
    isUrgent: true,
    isRight: ({ ended_by }) => ended_by?.step === 'hand-over',
  }),
  'fan-out': triage(starter('fan-out-multi-service-triage').replace('executor: gateway', 'executor: agent'), {
    scope: 'multi-service',
  }),
  'crash-loop': crashLoop,
  tools: toolLoop(5),
  'last-turn': toolLoop(5, { max_turns: 2 }),
  'long-log': toolLoop(2000),
  verifier,
};
