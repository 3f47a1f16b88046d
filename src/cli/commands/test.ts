import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { plural, truncate } from '../../base/text.js';
import { createRouter } from '../../pipeline/route.js';
import type { Fault } from '../test/failures.js';
import { allTestFiles, findTestFiles, pipelinesFor } from '../test/files.js';
import { loadTests } from '../test/load.js';
import type { Subject } from '../test/routing.js';
import { runTests, type TestResult } from '../test/run-test.js';
import { collectProblems, formatProblem, type Problem, readTextFile } from '../../base/yaml/index.js';
import type { CommonOptions } from '../command.js';
import { loadOffline, pipelinesDir } from '../offline.js';
import { indent, painter, print, printJson, safe, shownPath, UsageError } from '../terminal.js';

interface FileResult {
  file: string;
  /** Mistakes that belong to no one test. */
  problems: Problem[];
  tests: TestResult[];
}

const LONGEST_SIDE = 6000;
const paint = painter();

/** `tocsin test`. Resolves to the exit code. */
export async function test(options: CommonOptions, paths: string[]): Promise<number> {
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined) throw new UsageError(`${missing}: there is no such file or folder`);
  const { config, plugins, names } = await loadOffline(options.config);
  const dir = config.pipelines_dir;
  const named = paths.map((path) => resolve(path));
  const files = named.length > 0 ? findTestFiles(named, dir) : allTestFiles(pipelinesDir(config), names.stepsDir);
  const pipelines = pipelinesFor(files, dir, names);
  const subject = { config, pipelines, route: createRouter(pipelines), custom: [...plugins.keys()] };
  const results: FileResult[] = [];
  for (const file of files.map(shownPath)) {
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

async function runFile(file: string, subject: Subject): Promise<FileResult> {
  const problems: Problem[] = [];
  const tests = collectProblems(problems, () => loadTests(readTextFile(file)));
  return { file, ...(tests ? await runTests(tests, subject) : { problems, tests: [] }) };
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
