import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { plural, truncate } from '../base/text.js';
import { findYamlFiles, TEST_FILE } from '../pipeline/load.js';
import { createRouter } from '../pipeline/route.js';
import type { Fault } from '../pipeline-test/faults.js';
import { loadTests } from '../pipeline-test/load.js';
import { runTest, type Subject, type TestResult } from '../pipeline-test/run-test.js';
import { collectProblems, fileProblem, formatProblem, LoadError, type Problem, readTextFile } from '../yaml/index.js';
import type { CommonOptions } from './main.js';
import { loadOffline } from './offline.js';
import { indent, painter, print, printJson, safe, shownPath, UsageError } from './terminal.js';

interface FileResult {
  file: string;
  /** Why its tests could not be read. */
  problems: Problem[];
  tests: TestResult[];
}

const LONGEST_SIDE = 6000;
const paint = painter();

/** `tocsin test`. Resolves to the exit code. */
export async function test(options: CommonOptions, paths: string[]): Promise<number> {
  const loaded = await loadOffline(options.config);
  const subject = { ...loaded, route: createRouter(loaded.pipelines) };
  const results: FileResult[] = [];
  for (const file of findTestFiles(paths.length > 0 ? paths : [loaded.config.pipelines_dir], subject)) {
    const result = await runFile(file, subject);
    if (!options.json) print(fileText(result));
    results.push(result);
  }

  const tests = results.flatMap(({ file, tests }) => tests.map((each) => ({ file, ...each })));
  const problems = results.flatMap((result) => result.problems);
  const passed = tests.filter(({ outcome }) => outcome === 'passed').length;
  const failed = tests.length - passed;
  const ok = failed === 0 && problems.length === 0;
  if (options.json) printJson({ ok, passed, failed, problems, tests });
  else {
    const counts = [`${plural(passed, 'test')} passed`, failed > 0 && `${failed} failed`];
    if (problems.length > 0) counts.push(`${plural(problems.length, 'problem')} in test files`);
    print(`\n${paint(ok ? 'green' : 'red', `${counts.filter(Boolean).join(', ')}.`)}`);
  }
  return ok ? 0 : 1;
}

/** A pipeline's own file stands for the tests beside it, so that a shell's `pipelines/*` does what was meant. */
function findTestFiles(paths: string[], { pipelines }: Subject): string[] {
  const pipelineFiles = new Set(pipelines.map(({ file }) => file));
  const found = paths.flatMap((given) => {
    const path = resolve(given);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new UsageError(`${given}: there is no such file or folder`);
    if (stats.isDirectory()) return findYamlFiles(path).filter((file) => TEST_FILE.test(file));
    if (!pipelineFiles.has(path)) return [path];
    const beside = ['.test.yaml', '.test.yml'].map((ending) => path.replace(/\.ya?ml$/i, ending));
    return beside.filter((file) => statSync(file, { throwIfNoEntry: false }));
  });
  if (found.length > 0) return [...new Set(found)].map(shownPath);
  throw new LoadError(paths.map((path) => fileProblem(path, 'no *.test.yaml file was found for this path')));
}

async function runFile(file: string, subject: Subject): Promise<FileResult> {
  const problems: Problem[] = [];
  const tests: TestResult[] = [];
  for (const each of collectProblems(problems, () => loadTests(readTextFile(file))) ?? []) {
    tests.push(await runTest(each, subject));
  }
  return { file, problems, tests };
}

function fileText({ file, problems, tests }: FileResult): string {
  const lines = tests.map(({ name, outcome, faults, run }) => {
    if (outcome === 'passed') return `${paint('green', 'ok')}    ${safe(name)}`;
    const details = [...faults.map(faultText), ...(run ? [paint('dim', safe(`The run: ${run}`))] : [])];
    const word = outcome === 'failed' ? 'FAIL ' : 'ERROR';
    return `${paint(['red', 'bold'], word)} ${safe(name)}\n${indent(details.join('\n'), '      ')}`;
  });
  const unread = problems.map((problem) => `${paint(['red', 'bold'], 'ERROR')} ${faultText(problem)}`);
  return `${paint('bold', safe(file))}\n${indent([...unread, ...lines].join('\n'))}`;
}

function faultText({ expected, actual, ...problem }: Fault): string {
  const head = safe(formatProblem(problem));
  if (expected === undefined || actual === undefined) return head;
  const side = (text: string): string => indent(safe(truncate(text, LONGEST_SIDE)), ' '.repeat(12)).trimStart();
  return `${head}\n  expected: ${paint('green', side(expected))}\n  actual:   ${paint('red', side(actual))}`;
}
