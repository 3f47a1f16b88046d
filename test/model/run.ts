// `npm run test:model`: the built command against a real model. docs/agents.md says how to run it.
import { appendFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { parse, stringify } from 'yaml';
import { scratch } from '../support/scratch.js';
import { runCommand } from '../support/tocsin.js';
import { CASES, STARTER_CONFIG } from './cases.js';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '6' }, keep: { type: 'string' } },
});
const { TOCSIN_PROVIDER: given = '', TOCSIN_MODEL: model } = process.env;
// One of the starter config's providers by its name, or any other as its entry in YAML.
const provider = given.startsWith('{') ? parse(given) : STARTER_CONFIG.providers[given];
const names = positionals.length > 0 ? positionals : Object.keys(CASES);
const rounds = Number(options.rounds);
if (!provider || !model || !(rounds >= 1) || !names.every((name) => Object.hasOwn(CASES, name))) {
  console.error(
    `Usage: TOCSIN_PROVIDER=${Object.keys(STARTER_CONFIG.providers).join('|')}|'{type: ..., base_url: ...}' TOCSIN_MODEL=NAME \\\n` +
      `  npm run test:model -- [--rounds 6] [--keep results.jsonl] [${Object.keys(CASES).join(' ')}]`,
  );
  process.exit(2);
}

async function runOnce({ pipeline, alert, agent, config, files }) {
  const site = scratch({
    ...files,
    'pipeline.yaml': typeof pipeline === 'string' ? pipeline : stringify({ name: 'trial', ...pipeline }),
    'tocsin.yaml': stringify({
      ...config,
      providers: { main: provider },
      agents: { triage: { ...STARTER_CONFIG.agents.triage, model: `main/${model}`, tools: [], ...agent } },
    }),
  });
  const args = ['run', 'pipeline.yaml', '--config', 'tocsin.yaml', '--alert', '-', '--json'];
  const { stdout, stderr } = await runCommand(args, { cwd: site.dir, env: process.env, input: JSON.stringify(alert) });
  site.remove();
  if (!stdout.includes('"steps"')) throw new Error(`tocsin run gave no result:\n${stdout}${stderr}`);
  return JSON.parse(stdout);
}

/** What is counted of a run. A failed run tells a person too, so only one that ends quietly can miss. */
function judge({ isRight, isUrgent }, result) {
  const isAnswered = result.steps.every(({ error }) => error === null);
  return {
    runs: true,
    answered: isAnswered,
    'at once': isAnswered && result.steps.every(({ retries }) => !retries),
    right: isAnswered && isRight(result),
    missed: Boolean(isUrgent) && ['completed', 'stopped'].includes(result.status),
    'cut short': result.steps.some(({ cut_short }) => cut_short),
  };
}

const totals = Object.fromEntries(names.map((name) => [name, {}]));
for (let round = 0; round < rounds; round++) {
  for (const name of names) {
    const trial = await CASES[name](round);
    const result = await runOnce(trial).finally(trial.close);
    const marks = judge(trial, result);
    for (const [mark, isSo] of Object.entries(marks)) totals[name][mark] = (totals[name][mark] ?? 0) + Number(isSo);
    if (options.keep) appendFileSync(options.keep, `${JSON.stringify({ name, round, marks, result })}\n`);
    const error = result.steps.find((step) => step.error)?.error;
    console.log(`${name} ${round + 1}: ${result.status}, ${error ?? (marks.right ? 'right' : 'wrong')}`);
  }
}
console.table(totals);

const unfit = names.filter((name) => totals[name].right <= totals[name].runs / 2 || totals[name].missed > 0);
if (unfit.length > 0) {
  console.error(
    `${model} missed something urgent, or was right in no more than half of the runs, in: ${unfit.join(', ')}`,
  );
  process.exitCode = 1;
}
