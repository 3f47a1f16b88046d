// How often the rule of min_precision breaks its promise on real models' scores, and how much it lets through.
// Usage: npm run bench:calibration -- PATH [TRIALS]. PATH is a CSV of group,score,right, gzipped or not, or a folder
// that has answers.csv.gz.
import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { calibrate } from 'tocsin';
import { printTable } from './measure.js';

const MOST_BROKEN = 0.02;
/** By the number of marks. */
const LEAST_PASSED = new Map([
  [60, 0.45],
  [200, 2 / 3],
]);
const RULES = {
  calibrate: (marks, minPrecision) => calibrate(marks, { minPrecision }).threshold,
  'raw score': (marks, minPrecision) => minPrecision,
};

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function readGroups(given) {
  const path = resolve(process.env.INIT_CWD ?? '.', given);
  const file = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, 'answers.csv.gz') : path;
  if (!statSync(file, { throwIfNoEntry: false })) refuse(`${file}: there is no such file`);
  const bytes = readFileSync(file);
  const [head, ...rows] = String(file.endsWith('.gz') ? gunzipSync(bytes) : bytes)
    .trim()
    .split(/\r?\n/);
  if (head !== 'group,score,right' || rows.length === 0) refuse(`${file}: it needs rows under "group,score,right"`);
  const groups = new Map();
  for (const [index, row] of rows.entries()) {
    const [, group, score, right] = /^(.+),([^,]+),([01])$/.exec(row) ?? [];
    if (!(score >= 0 && score <= 1)) refuse(`${file}:${index + 2}: expected a group, a score from 0 to 1, and 0 or 1`);
    if (!groups.has(group)) groups.set(group, []);
    groups.get(group).push({ score: Number(score), right: right === '1' });
  }
  return [...groups.values()];
}

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

/** Without replacement: an answer is marked once. */
function draw(answers, count) {
  const left = [...answers];
  return Array.from({ length: count }, () => left.splice(Math.floor(random() * left.length), 1)[0]);
}

function gate(answers, threshold, promise) {
  const passed = threshold === null ? [] : answers.filter(({ score }) => score >= threshold);
  const isBroken = passed.length > 0 && passed.filter(({ right }) => right).length / passed.length < promise;
  return { isBroken, share: isBroken ? 0 : passed.length / answers.length };
}

function measure(groups, promise, count, trials) {
  const totals = Object.values(RULES).map((rule) => ({ rule, broken: 0, passed: 0 }));
  let possible = 0;
  for (const answers of groups) {
    const scores = [...new Set(answers.map(({ score }) => score))];
    possible += trials * Math.max(...scores.map((score) => gate(answers, score, promise).share));
    for (let trial = 0; trial < trials; trial++) {
      const marks = draw(answers, count);
      for (const total of totals) {
        const { isBroken, share } = gate(answers, total.rule(marks, promise), promise);
        total.broken += Number(isBroken);
        total.passed += share;
      }
    }
  }
  return totals.map(({ broken, passed }) => ({ broken: broken / (trials * groups.length), passed: passed / possible }));
}

const [path, trials = '40'] = process.argv.slice(2);
if (!path || !/^[1-9]\d*$/.test(trials)) refuse('usage: npm run bench:calibration -- PATH [TRIALS]');
const groups = readGroups(path);
if (groups.some(({ length }) => length < 200)) refuse('each group needs at least 200 answers');

const rows = [['Promise', 'Marks', ...Object.keys(RULES).flatMap((name) => [`${name}: broken`, 'passed']), 'Targets']];
for (const promise of [0.8, 0.9]) {
  for (const [count, leastPassed] of LEAST_PASSED) {
    const figures = measure(groups, promise, count, Number(trials));
    const isMet = figures[0].broken <= MOST_BROKEN && figures[0].passed >= leastPassed;
    if (!isMet) process.exitCode = 1;
    const cells = figures.flatMap(({ broken, passed }) => [`${(100 * broken).toFixed(1)}%`, passed.toFixed(3)]);
    rows.push([promise, count, ...cells, isMet ? 'met' : 'MISSED']);
  }
}
printTable(`${groups.flat().length} answers in ${groups.length} groups, ${trials} trials each`, rows);
